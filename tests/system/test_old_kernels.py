"""Under a layer that refuses what old kernels refuse, and within tight limits."""
import json
import resource
import subprocess

import pytest

from harness import assert_cpu_time, assert_share, build, check_shares, restricted, run, seconds_by_name

OLD = pytest.mark.parametrize("kernel", ["2.6.38", "3.10"])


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
    for name in ("in_thread", "in_fork", "in_exec"):
        # The second stretch allows for the change from the fast start to the usual interval.
        assert_cpu_time(name, stacks.under(name) / 1e6, truths[name], summary["Sampling Interval"], stretches=2)


@OLD
def test_the_self_test_passes(xprof, kernel):
    assert "FAIL" not in xprof("-self-test", *restricted(kernel)).out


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


@pytest.mark.clock
def test_rings_shrink_to_the_locked_memory_limit(xprof):
    xprof.become_ordinary_user()
    done = xprof("--", xprof.copy(build("shares.c")), "1", stdin=subprocess.DEVNULL,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0)))
    check_shares(xprof, done.out)
