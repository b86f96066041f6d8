"""Under a layer that imitates old kernels, and within tight limits."""
import json
import pathlib
import resource
import subprocess

import pytest

from harness import (assert_cpu_time, assert_share, build, check_shares, needs_root, needs_x86_kernel, processes_with,
                     restricted, run, seconds_by_name)

OLD = pytest.mark.parametrize("kernel", ["2.6.38", "3.10"])
BOTH_DRIVERS = pytest.mark.parametrize("driver", ["perf", "ptrace"])
SKIPPED = "[Skipped stack frame(s)]"


@pytest.mark.clock
@OLD
def test_the_profile_is_right(xprof, kernel):
    done = xprof(*restricted(kernel), "--", build("shares.c"), "2")
    assert check_shares(xprof, done.out)["Collector Type"] == {"2.6.38": "ptrace", "3.10": "perf_event"}[kernel]
    assert ("cannot copy user stacks" in done.err) == (kernel == "2.6.38")


@pytest.mark.clock
@OLD
def test_children_are_followed(xprof, kernel):
    truths = seconds_by_name(xprof(*restricted(kernel), "--", build("family.c")).out)
    stacks, summary = xprof.stacks(), xprof.summary()
    for name in ("in_thread", "in_fork", "in_exec", "in_orphan"):
        # The second stretch allows for the change from the fast start to the usual interval.
        assert_cpu_time(name, stacks.under(name) / 1e6, truths[name], summary["Sampling Interval"], stretches=2)


@needs_x86_kernel
@needs_root
@pytest.mark.clock
def test_the_imitation_loses_no_samples_on_a_crowded_cpu(xprof, one_cpu):
    """It stands in for the kernel, so it must not wait for its turn among the app's threads."""
    threads, rounds = "32", "20"
    xprof(*restricted("3.10"), "--", build("crowd.c"), threads, rounds)
    assert xprof.summary()["Lost Samples"] == 0


@OLD
def test_the_self_test_passes(xprof, kernel):
    lines = xprof("-self-test", *restricted(kernel)).out.splitlines()
    assert not any("FAIL" in line for line in lines)
    [stacks] = [line for line in lines if line.split()[1:2] == ["stacks"]]
    assert stacks.startswith("ok") or "stale stack pointer" in stacks


@pytest.mark.clock
def test_perf_event_without_stack_copies_follows_frame_pointers(xprof):
    done = xprof(*restricted("2.6.38"), "-knob", "driver=perf", "--", build("shares.c", "-O0", "-fno-omit-frame-pointer"))
    truth, summary = json.loads(done.out.splitlines()[0]), xprof.summary()
    share = xprof.stacks().share("main", "heavy_caller", "shared_leaf")
    samples = summary["CPU Time"] / summary["Sampling Interval"]
    assert_share("heavy_caller", share, truth["heavy_caller"] / truth["total"], samples)
    assert "frame pointers" in done.err


def test_waits_and_writes_are_undisturbed_without_seize(xprof):
    app = build("undisturbed.c")
    assert xprof(*restricted("2.6.38"), "--", app).out == run(app)


def test_a_parent_hears_of_its_childs_stops(xprof):
    app = build("jobs.c")
    assert xprof(*restricted("2.6.38"), "--", app, timeout=30).out == run(app)


@BOTH_DRIVERS
def test_a_background_child_finishes_without_a_subreaper(xprof, driver):
    script = f"(setsid sh -c 'sleep 0.1; {build('budget.c')} 0.1 0; echo done >finished' >/dev/null 2>&1 &)"
    xprof(*restricted("2.6.38"), "-knob", f"driver={driver}", "--", "sh", "-c", script)
    assert (xprof.dir / "finished").read_text() == "done\n"
    assert xprof.rows("hotspots", "-group-by", "process")[0]["Process"] == "budget"


@BOTH_DRIVERS
def test_a_background_child_ends_with_the_collection_without_a_subreaper(xprof, driver):
    daemon = xprof.copy("/bin/sleep")
    script = f"(setsid {daemon} 60 >/dev/null 2>&1 &)"
    xprof(*restricted("2.6.38"), "-knob", f"driver={driver}", "-duration", "0.3", "--", "sh", "-c", script,
          status=None, timeout=30)
    assert xprof.summary(status=None)["Elapsed Time"] >= 0.3  # So idle an app may have no samples.
    assert processes_with(daemon) == []


@pytest.mark.parametrize("kernel, user", [("2.6.38", "ordinary"), ("3.10", "this"), ("centos7", "this"),
                                          ("centos7", "ordinary")])
def test_waits_have_their_own_stacks(xprof, kernel, user):
    app, layer = xprof.copy(build("two_waits.c")), xprof.copy(build("../tools/restrict.c"))
    if user == "ordinary":
        xprof.become_ordinary_user()
    done = xprof("-ssh-command", f"{layer} {kernel}", "-collect", "threading", app)
    truth = json.loads(done.out.splitlines()[0])
    times, counts = xprof.stacks("-metric", "wait time"), xprof.stacks("-metric", "wait count")

    # Under ptrace no wait is missed. Elsewhere a busy machine may keep the agent from looking in time, which is marked.
    rounds = 15
    least_found = rounds if xprof.summary()["Collector Type"] == "ptrace" else rounds // 3
    for chain, seconds in [(("main", "before_nap", "nap"), 0.01), (("main", "before_poll", "poll_nothing"), 0.03)]:
        assert counts.under(*chain) >= least_found
        assert 0.95 * min(counts.under(*chain), rounds) * seconds <= times.under(*chain) / 1e6 <= truth[chain[-1]] + 0.01
    marked = counts.under(SKIPPED) + counts.under("[Wait whose stack was missed]")
    assert counts.under("nap") + counts.under("poll_nothing") + marked >= 2 * rounds
    assert times.under("wait_for_ever", "pause") / 1e6 >= 0.9 * rounds * 0.04
    for stack in times:
        assert stack[0] in ("_start", SKIPPED) or "clone" in stack[0] or "_dl_" in stack[0] or len(stack) == 1, stack
        assert ("poll" in stack[-1]) <= ("poll_nothing" in stack or stack[0] == SKIPPED), stack


@needs_x86_kernel
@needs_root
@pytest.mark.parametrize("kernel", ["3.10", "centos7"])
def test_a_stale_stack_pointer_cuts_the_stack_and_is_named(xprof, kernel):
    done = xprof(*restricted(kernel), "--", build("in_kernel.c"))
    stacks = xprof.stacks()
    for stack in stacks:
        if "read" in stack:
            callers = stack[:stack.index("read")]
            assert callers == (SKIPPED,) or callers[-3:] == ("main", "makes_system_calls", "read_zeros"), stack
    assert stacks.share(SKIPPED, "read") > 0.25
    assert "stale stack pointer" in done.err and "unwind" not in done.err

    # The stack pointer is right at a fault.
    assert stacks.under("main", "makes_faults", "touch_pages") == stacks.under("touch_pages") > 0


@needs_x86_kernel
@needs_root
@pytest.mark.skipif("[vsyscall]" not in pathlib.Path("/proc/self/maps").read_text(), reason="this kernel has no vsyscall page")
def test_the_vsyscall_page_has_names_and_callers(xprof):
    xprof("--", build("in_kernel.c"), "with vsyscalls")
    stacks = xprof.stacks()
    assert stacks.share("main", "makes_vsyscalls", "vtime") > 0.1
    assert stacks.under(SKIPPED, "vtime") == 0


@pytest.mark.clock
def test_rings_shrink_to_the_locked_memory_limit(xprof):
    xprof.become_ordinary_user()
    done = xprof("--", xprof.copy(build("shares.c")), "1", stdin=subprocess.DEVNULL,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0)))
    check_shares(xprof, done.out)
