"""Loops, from the control flow of what two compilers make for three machines."""
import json
import platform
import re

import pytest

from harness import ROOT, WORKLOADS, Xprof, build, run, seconds_by_name

SOURCE = (WORKLOADS / "loops.c").read_text().splitlines()
LINE = {line.rpartition("LOOP ")[2]: number for number, line in enumerate(SOURCE, 1) if "// LOOP " in line}
needs_avx2 = pytest.mark.skipif("avx2" not in run("cat", "/proc/cpuinfo").split(), reason="this CPU lacks AVX2")
needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 compilers split off cold parts")


def hottest_loop_of_lines(xprof, *options):
    rows = xprof.rows("hotspots", "-group-by", "loop", *options)
    return {row["Source Line"]: row for row in reversed(rows) if row["Source File"] == "loops.c"}


@pytest.fixture(scope="module", params=["gcc", "clang"])
def profiled(request, tmp_path_factory):
    xprof = Xprof(tmp_path_factory.mktemp("loops"))
    xprof.program = build("loops.c", "-O3", compiler=request.param)
    xprof("-knob", "sampling-interval=0.2", xprof.program, "0.4")
    xprof.compiler = request.param
    return xprof


@pytest.mark.clock
@needs_avx2
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags, width, instruction_set", [
    ((), 128, "SSE"), (("-mavx2", "-mfma", "-ffp-contract=fast"), 256, "AVX2")])
def test_a_vector_loop_and_a_scalar_one_in_one_function(xprof, compiler, flags, width, instruction_set):
    program = build("loops.c", "-O3", *flags, compiler=compiler)
    truth = seconds_by_name(xprof("-knob", "sampling-interval=0.25", program, "1.5").out)
    loops = hottest_loop_of_lines(xprof)
    vector, scalar = loops[LINE["vector"]], loops[LINE["scalar"]]
    around_vector = loops.get(LINE["around_vector"], {"CPU Time": 0})
    assert vector["CPU Time"] + around_vector["CPU Time"] == pytest.approx(truth["in_vector"], rel=0.05)
    assert scalar["CPU Time"] == pytest.approx(truth["in_scalar"], rel=0.05)
    assert vector["CPU Time"] > 10 * around_vector["CPU Time"]

    details = ["Loop Depth", "Vector Width", "Packed FP (%)"]
    assert [vector[name] for name in details] == [2, width, 100] and vector["Instruction Set"] == instruction_set
    assert [scalar[name] for name in details] == [1, 0, 0] and scalar["Slowed By"].startswith("divides and roots")
    assert vector["CPU Vector Width"] >= 256 and vector["Slowed By"] is None


def test_the_columns_are_those_of_the_contract(profiled):
    columns = json.loads(profiled("-R", "hotspots", "-group-by", "loop", "-format", "json").out)["columns"]
    assert columns[:8] == ["Loop", "Source File", "Source Line", "CPU Time", "Loop Depth", "Vector Width", "Packed FP (%)",
                           "Instruction Set"]


@pytest.mark.parametrize("function, loop", [("with_switch", "switch"), ("with_cold_part", "cold")])
def test_one_loop_holds_all_the_cases_and_the_cold_part(profiled, function, loop):
    rows = profiled.rows("hotspots", "-group-by", "loop", "-filter", f"function={function}")
    assert (rows[0]["Loop"], rows[0]["Loop Depth"]) == (f"[Loop at line {LINE[loop]} in {function}]", 1)
    assert rows[0]["CPU Time"] >= 0.98 * sum(row["CPU Time"] for row in rows)


@needs_x86
def test_the_workload_has_a_jump_table_and_a_cold_part():
    listing = run("objdump", "-d", build("loops.c", "-O3", compiler="gcc"))
    assert "<with_cold_part.cold>:" in listing and re.search(r"<with_switch>:\n(.+\n)*.*jmp +\*", listing)


def test_loops_are_frames_between_inlined_functions(profiled):
    outer = f"[Loop at line {LINE['around_inlined']} in with_inlined_loop]"
    inner = f"[Loop at line {LINE['inlined']} in inlined_part]"
    whole = profiled.stacks().under("with_inlined_loop")

    both = profiled.stacks("-loop-mode", "loop-and-function")
    assert both.under("with_inlined_loop") == pytest.approx(whole, rel=1e-3)
    assert both.under("with_inlined_loop", outer, "inlined_part", inner) >= 0.9 * whole
    without_inlined = profiled.stacks("-loop-mode", "loop-and-function", "-inline-mode", "off")
    assert without_inlined.under("with_inlined_loop", outer, inner) >= 0.9 * whole

    only = profiled.stacks("-loop-mode", "loop-only")
    assert only.under(outer, inner) >= 0.9 * whole and only.total() == pytest.approx(both.total(), rel=1e-3)
    assert all(re.match(r"\[(Loop|Outside any loop|Skipped|Unknown)", frame) for stack in only for frame in stack)


@pytest.mark.parametrize("mode", ["loop-only", "loop-and-function"])
def test_every_report_takes_the_loop_mode(profiled, mode):
    loop = f"[Loop at line {LINE['scalar']} in vector_and_scalar]"
    for report in ("summary", "hotspots", "hw-events", "top-down", "callstacks", "gprof-cc", "imbalance", "folded", "html",
                   "flamegraph", "trace"):
        assert loop in profiled("-R", report, "-loop-mode", mode).out, report
    assert profiled.summary("-loop-mode", mode)["Own Code Time"] == profiled.summary()["Own Code Time"]


def test_a_loop_without_lines_goes_by_its_address(xprof):
    xprof(build("loops.c", "-g0"), "0.2")
    assert re.fullmatch(r"\[Loop@0x[0-9a-f]+ in \w+\]", xprof.rows("hotspots", "-group-by", "loop")[0]["Loop"])


def test_loops_on_the_cards(xprof, card_machine):
    has_sve = card_machine.architecture == "aarch64"
    card_machine.profile(card_machine.build("loops.c", "-O3", *(["-march=armv8.2-a+sve"] if has_sve else [])), "0.02")
    loops = hottest_loop_of_lines(xprof)
    assert loops.keys() >= {LINE[name] for name in ("vector", "scalar", "inlined", "switch", "cold")}
    vector, scalar = loops[LINE["vector"]], loops[LINE["scalar"]]
    assert (scalar["Vector Width"], scalar["Slowed By"]) == (0, "divides and roots: 1")
    assert vector["Instruction Set"] == ("SVE" if has_sve else "FP")
    assert vector["Vector Width"] == (xprof.summary()["Vector Register Width"] if has_sve else 0)


def test_older_results_have_loops_and_say_what_they_lack(xprof):
    old = ROOT / "tests/results/c32439d/hotspots"
    hottest = xprof.rows("hotspots", "-group-by", "loop", "-r", old)[0]
    assert re.fullmatch(r"\[Loop at line \d+ in shared_leaf\]", hottest["Loop"])
    assert (hottest["Vector Width"], hottest["CPU Vector Width"]) == (0, "unavailable")


def test_an_archive_without_code_has_no_loops_and_says_so(profiled):
    profiled("-archive", "bare.xprof", "-no-source")
    assert profiled.rows("hotspots", "-group-by", "loop", "-r", "bare.xprof")[0]["Loop"] == "unavailable"
