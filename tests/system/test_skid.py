"""A timer's samples are charged to the line that held them up."""
import platform
import shutil

import pytest

from harness import ROOT, WORKLOADS, Xprof, build
from runtimes import kernel_lines, on

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="samples are only corrected on x86-64")

SOURCE = (WORKLOADS / "slow_lines.c").read_text().splitlines()
SLOW = {line.rpartition("SLOW ")[2]: number for number, line in enumerate(SOURCE, 1) if "// SLOW " in line}
EQUAL = [number for number, line in enumerate(SOURCE, 1) if "// EQUAL" in line]
RAW = ("-skid-correction", "off")


@pytest.fixture(scope="module", params=["gcc", "clang"])
def planted(request, tmp_path_factory):
    xprof = Xprof(tmp_path_factory.mktemp("planted"))
    xprof("-knob", "sampling-interval=0.2", build("slow_lines.c", "-fno-math-errno", "-lm", compiler=request.param), "0.25")
    return xprof


def shares_of_lines(xprof, function, *options):
    rows = xprof.rows("hotspots", "-source-object", f"function={function}", *options)
    total = sum(row["CPU Time"] for row in rows)
    return {row["Source Line"]: row["CPU Time"] / total for row in rows}


def test_the_planted_lines_have_their_functions_time(planted):
    """How a microcoded instruction ends differs between CPUs, so only these of the kinds must hold on every one."""
    shares = {kind: shares_of_lines(planted, kind).get(line, 0) for kind, line in SLOW.items()}
    found = {kind for kind, share in shares.items() if share >= 0.9}
    assert len(found) >= 8 and found >= {"integer_divide", "real_divide", "square_root", "cache_miss", "atomic_add"}, shares


def test_the_raw_view_misses_some_of_them(planted):
    assert shares_of_lines(planted, "cache_miss", *RAW).get(SLOW["cache_miss"], 0) < 0.5


def test_equally_cheap_lines_are_no_further_from_equal(planted):
    def misplaced_share(*options):
        shares = shares_of_lines(planted, "equal_lines", *options)
        return sum(max(0, 1 / len(EQUAL) - shares.get(line, 0)) for line in EQUAL)

    assert misplaced_share() <= misplaced_share(*RAW)


def test_no_time_leaves_its_function(planted):
    for grouping in ("function", "function,address"):
        totals = [{}, {}]
        for total, options in zip(totals, [(), RAW]):
            for row in planted.rows("hotspots", "-inline-mode", "off", "-group-by", grouping, "-show-as", "samples", *options):
                total[row["Function"]] = total.get(row["Function"], 0) + row["CPU Time"]
        assert totals[0] == totals[1]


def test_time_moves_into_an_inlined_function_in_every_report(planted):
    rows = {row["Function"]: row for row in planted.rows("hotspots", "-column", "Total,CPU Time")}
    assert rows["inlined_divide"]["CPU Time"] >= 0.9 * rows["with_inlined_divide"]["CPU Time:Total"]
    assert planted.stacks().self_weight("inlined_divide") == round(1e6 * rows["inlined_divide"]["CPU Time"])


def test_page_faults_stay_on_their_instruction(xprof):
    program = build("defects.c", "-fopenmp", "-lm")
    xprof("-collect-with", "runsa", "-knob", "event-config=page-faults:sa=10", program, "page_faults")
    options = ["-source-object", "function=page_faults", "-group-by", "address", "-sort-desc", "page-faults"]
    rows = xprof.rows("hotspots", *options)
    assert rows == xprof.rows("hotspots", *options, *RAW) and "DEFECT page_faults" in rows[0]["Source"]


def test_the_samples_of_an_emulator_stay(xprof, x86_card):
    xprof(*x86_card.options(), build("loops.c", "-static"), "0.3")
    rows = xprof.rows("hotspots", "-group-by", "address")
    assert len(rows) > 5 and rows == xprof.rows("hotspots", "-group-by", "address", *RAW)


def test_a_result_of_the_first_release_is_corrected_from_its_code_bytes(xprof):
    shutil.copytree(ROOT / "tests/results/c32439d/hotspots", xprof.dir / "r000hs")
    options = ["-source-object", "function=shared_leaf", "-group-by", "address"]
    raw, corrected = ([row["CPU Time"] for row in xprof.rows("hotspots", *options, *more)] for more in (RAW, ()))
    assert sum(raw) > 0 and corrected == [*raw[1:], 0]


def test_a_comparison_with_an_older_result_treats_both_alike(planted):
    old = ROOT / "tests/results/c32439d/hotspots"
    compared = {row["Function"]: row["Result 2:CPU Time"] for row in planted.rows("hotspots", "-r", old, "-r", "r000hs")}
    raw, corrected = ({row["Function"]: row["CPU Time"] for row in planted.rows("hotspots", *more)} for more in (RAW, ()))
    assert compared["inlined_divide"] == raw["inlined_divide"] < corrected["inlined_divide"]


@on("pocl-7", "intel")
def test_the_slow_line_of_an_opencl_kernel(xprof, runtime):
    kernel = WORKLOADS / "slow_line.cl"
    xprof(build("opencl.c", "-lOpenCL"), kernel, "regions", "500")
    lines = kernel_lines(xprof, "regions")
    [slow] = [row for row in lines.values() if "// SLOW" in (row["Source"] or "")]
    assert slow["CPU Time"] >= 0.9 * sum(row["CPU Time"] for row in lines.values())
    assert xprof.rows("hotspots", "-group-by", "loop", "-filter", "function=regions")[0]["Source Line"] == slow["Source Line"] - 1
