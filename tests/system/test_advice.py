"""Each rule of advice finds its defect first, and does not find it once it is mended.

The tests run alone, since beside another a program really does lose time to not running."""
import os
import re
import shlex

import pytest

from harness import WORKLOADS, build, run, needs_root

pytestmark = [pytest.mark.alone, pytest.mark.clock,
              pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="the mended programs keep two CPUs busy")]
needs_avx2 = pytest.mark.skipif("avx2" not in run("cat", "/proc/cpuinfo").split(), reason="this CPU lacks AVX2")
COLUMNS = ["Finding", "Time", "Share (%)", "Where", "Next Step"]
TUNED = ("-O3", "-march=native")


def defects(*flags, compiler="gcc"):
    return build("defects.c", *(["-fopenmp"] if compiler == "gcc" else []), "-lm", *flags, compiler=compiler)


def place_of(defect, source="defects.c"):
    lines = (WORKLOADS / source).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if line.endswith(f"// DEFECT {defect}")]
    return f"{source}:{number} in "


def rules_in(xprof, *options):
    return [row["Finding"].partition(":")[0] for row in xprof.rows("advice", *options)]


def first_finding(xprof, rule, place=""):
    """It also runs the reports that the finding suggests."""
    rows = xprof.rows("advice")
    assert rows and rows[0]["Finding"].startswith(f"{rule}: ") and rows[0]["Where"].startswith(place), rows
    assert list(rows[0]) == COLUMNS and [row["Time"] for row in rows] == sorted((row["Time"] for row in rows), reverse=True)
    for command in re.findall(r"'xprof (-report .*?)' (?:shows|lists)", rows[0]["Next Step"]):
        assert len(xprof(*shlex.split(command)).out.splitlines()) > 2, command
    return rows[0]


@pytest.mark.parametrize("defect, rule, summary_row", [
    ("locks", "Locks", "Lock Time"),
    ("allocation", "Allocation", "Allocation Time"),
    pytest.param("page_faults", "Page faults", "Page Fault Time", marks=needs_root),
    pytest.param("system_calls", "System calls", "System Call Time", marks=needs_root),
    ("library_calls", "Library calls", "Library Time"),
    ("hot_helper", "Hot helper", None)])
def test_a_defect_in_the_source(xprof, defect, rule, summary_row):
    printed = xprof(defects(), defect).err
    finding = first_finding(xprof, rule, place_of(defect))
    assert f" | Advice: {finding['Finding']}" in printed
    if summary_row:
        assert xprof.summary()[summary_row] == pytest.approx(finding["Time"], rel=0.05)
    # Hiding the frames that tell what the time was must not change the finding.
    assert rules_in(xprof, "-call-stack-mode", "user-only")[0] == rule

    xprof(defects(), defect, "mended")
    assert rule not in rules_in(xprof)


@pytest.mark.parametrize("defect, rule", [("not_running", "Not running"), ("idle_cores", "Idle cores")])
def test_idle_time_and_the_run_that_finds_its_place(xprof, defect, rule):
    xprof(defects(), defect)
    assert "-collect threading" in first_finding(xprof, rule)["Next Step"]
    assert xprof.summary()["Cores Used"] < 1.2
    xprof("-collect", "threading", defects(), defect)
    first_finding(xprof, rule, place_of(defect))

    xprof(defects(), defect, "mended")
    assert rule not in rules_in(xprof)


def test_openmp_waiting_is_named_and_no_symbols_are_asked_for(xprof):
    xprof.env["OMP_WAIT_POLICY"] = "active"
    printed = xprof(defects(), "openmp").err
    assert first_finding(xprof, "OpenMP waiting", place_of("openmp"))["Share (%)"] == pytest.approx(50, abs=10)
    assert "Symbols are missing" not in printed and xprof.summary()["Cores Used"] > 1.6

    xprof(defects(), "openmp", "mended")
    assert "OpenMP waiting" not in rules_in(xprof)


def test_waiting_in_mpi(xprof):
    job = ["mpirun.mpich", "-n", "2", build("two_ranks.c", compiler="mpicc.mpich")]
    xprof(*job)
    assert "MPI_Barrier" in first_finding(xprof, "MPI", place_of("mpi", "two_ranks.c"))["Finding"]
    xprof(*job, "mended")
    assert "MPI" not in rules_in(xprof)


def test_kernel_time_that_cannot_be_sampled(xprof):
    xprof("-knob", "driver=ptrace", defects(), "system_calls")
    assert "perf_event_paranoid" in first_finding(xprof, "Kernel time")["Next Step"]
    xprof("-knob", "driver=ptrace", defects(), "system_calls", "mended")
    assert "Kernel time" not in rules_in(xprof)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags, rule", [
    (("-O0",), "Unoptimised code"),
    (("-O2", "-fno-tree-vectorize", "-fno-tree-slp-vectorize"), "Scalar loop"),
    pytest.param(("-O3",), "Narrow vectors", marks=needs_avx2)])
def test_a_defect_in_the_flags(xprof, compiler, flags, rule):
    xprof(defects(*flags, compiler=compiler), "arithmetic")
    first_finding(xprof, rule, place_of("arithmetic"))
    assert rules_in(xprof) == [rule]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_tuned_program_gets_no_finding(xprof, compiler):
    assert "Advice" not in xprof(defects(*TUNED, compiler=compiler), "arithmetic").err
    report = xprof("-R", "advice", "-format", "csv")
    assert report.out == "\t".join(COLUMNS) + "\n" and "No rule found anything" in report.err


def test_time_that_was_left_out_is_not_taken_for_idle_time(xprof):
    xprof("-knob", "event-mode=user", defects(), "system_calls")
    assert "Not running" not in rules_in(xprof) and "Cores Used" not in xprof.summary()
    xprof(defects(), "hot_helper")
    assert "Not running" not in rules_in(xprof, "-filter", "under=north")
