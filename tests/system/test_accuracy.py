"""Profiles on this machine, against what the programs measure themselves."""
import os
import pathlib
import shutil

import pytest

from harness import WORKLOADS, assert_cpu_time, build, check_shares, digest_of, needs_root, restricted, run, seconds_by_name

DRIVERS = pytest.mark.parametrize("driver", ["perf", "ptrace"])


@pytest.mark.clock
@DRIVERS
def test_shares_and_time_match_the_truth(xprof, driver):
    done = xprof("-knob", f"driver={driver}", "--", build("shares.c"), "2")
    summary = check_shares(xprof, done.out)
    assert summary["Collector Type"].startswith(driver)
    assert summary["Sampling Interval"] == 0.001 or driver == "ptrace"


@pytest.mark.clock
def test_the_fast_start_does_not_skew_a_short_run(xprof):
    # The truth's total includes the millisecond before main, and the last round may end in an unfinished interval.
    check_shares(xprof, xprof("--", build("shares.c"), "0.12").out, slack=2 * 0.001 / 0.12)


@pytest.mark.clock
@DRIVERS
def test_threads_forks_execs_and_orphans_are_followed(xprof, driver):
    truths = seconds_by_name(xprof("-knob", f"driver={driver}", "--", build("family.c")).out)
    stacks, summary = xprof.stacks(), xprof.summary()
    for name in ("in_thread", "in_fork", "in_exec", "in_orphan"):
        # The second stretch allows for the change from the fast start to the usual interval.
        assert_cpu_time(name, stacks.under(name) / 1e6, truths[name], summary["Sampling Interval"], stretches=2)
    assert summary["Total Thread Count"] == 4


@pytest.mark.clock
def test_time_between_ticks_is_sampled_or_reported_under_ptrace(xprof):
    """On a crowded CPU, a thread that reads its CPU clock gives way before most ticks, and this driver sees only ticks."""
    one_cpu = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    truths = seconds_by_name(xprof("-knob", "driver=ptrace", "--", *one_cpu, build("family.c", "-DREADS_CLOCK")).out)
    summary = xprof.summary()
    covered = sum(xprof.stacks().under(name) for name in truths) / 1e6 + summary["Unsampled CPU Time"]
    assert_cpu_time("all", covered, sum(truths.values()), summary["Sampling Interval"], stretches=len(truths))


@pytest.mark.parametrize("command", [
    ["g++", "-O2", "-c", WORKLOADS / "heavy.cpp"],
    ["/usr/bin/python3", "-c", "import ast, argparse\nfor _ in range(15): ast.unparse(ast.parse("
     "open(argparse.__file__).read()))"],
], ids=["g++", "python3"])
def test_real_programs_have_whole_stacks(xprof, command):
    xprof("--", *command)
    summary = xprof.summary()
    assert summary["Sample Count"] > 300
    assert summary["Incomplete Stacks"] <= 0.01 * summary["Sample Count"]
    hottest = xprof.rows("hotspots", "-group-by", "process")[0]["Process"]
    assert hottest == {"g++": "cc1plus"}.get(command[0], "python3")


def libraries_of(program):
    """The names of the files that the loader maps, by its own account."""
    words = run("ldd", shutil.which(program)).split()
    return {pathlib.Path(word).resolve().name for word in words if word.startswith("/")}


@pytest.mark.parametrize("options", [[], ["-knob", "driver=ptrace"]], ids=["auto", "ptrace"])
def test_ls_gets_a_profile_every_time(xprof, options):
    for _ in range(20):
        xprof(*options, "--", "ls", "-CF", "/usr/bin")
        modules = {row["Module"] for row in xprof.rows("hotspots")}
        assert modules and modules <= {"ls", "vmlinux", "[vdso]", *libraries_of("ls")}


@needs_root
def test_kernel_frames_hang_under_their_callers(xprof):
    xprof("--", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=4000")
    assert xprof.rows("hotspots", "-group-by", "module")[0]["Module"] == "vmlinux"
    heaviest = max(xprof.stacks().items(), key=lambda item: item[1])[0]
    assert "read" in heaviest and any("sys_read" in frame for frame in heaviest[heaviest.index("read"):])


def test_the_interval_and_stacks_are_knobs(xprof):
    xprof("-knob", "sampling-interval=5", "-knob", "enable-stack-collection=false", build("shares.c"), "0.5")
    assert xprof.summary()["Sampling Interval"] == 0.005
    assert {len(stack) for stack in xprof.stacks("-inline-mode", "off")} == {1}


@pytest.mark.parametrize("mode", ["full", "deferred"])
def test_reports_outlive_the_binary_and_change_nothing(xprof, mode):
    app = xprof.copy(build("shares.c"))
    xprof(f"-finalization-mode={mode}", "--", app, "0.3")
    assert (xprof.dir / "r000hs/symbols.xps").exists() == (mode == "full")
    stored = digest_of(xprof.dir / "r000hs")
    reports = [["-R", name] for name in ("summary", "hotspots", "top-down", "folded")]
    reports.append(["-R", "hotspots", "-source-object", "function=shared_leaf", "-group-by", "address"])
    before = [xprof(*report).out for report in reports]
    shutil.copy(build("family.c"), app)
    if mode == "full":
        shutil.rmtree(xprof.dir / "cache", ignore_errors=True)
    assert [xprof(*report).out for report in reports] == before
    assert "shared_leaf" in before[0] and digest_of(xprof.dir / "r000hs") == stored


@pytest.mark.clock
def test_ptrace_takes_over_and_says_how_to_get_perf(xprof):
    done = xprof(*restricted("no-perf"), "--", build("shares.c"), "2")
    assert check_shares(xprof, done.out)["Collector Type"] == "ptrace"
    assert "perf_event_open is blocked" in done.err and "--cap-add PERFMON" in done.err


@pytest.mark.clock
def test_an_ordinary_user_gets_the_same_profile_from_the_best_driver_allowed(xprof):
    paranoid = int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    app = xprof.copy(build("shares.c"))
    xprof.become_ordinary_user()
    assert check_shares(xprof, xprof(app, "1.5").out)["Collector Type"] == ("perf_event" if paranoid <= 2 else "ptrace")
