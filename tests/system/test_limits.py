"""Low limits on threads and stacks give an error that names them, or do no harm."""
import os

import pytest

from harness import build, needs_root


def become_user_without_processes(xprof):
    """The limit counts all the processes of a user, so this one must be the test's own."""
    user = 2_000_000 + os.getpid()
    xprof.install()
    os.chown(xprof.dir, user, user)
    xprof.user = {"user": user, "group": user, "extra_groups": []}


def shell_with(limit):
    """An -ssh-command for a target on this machine, where the limit holds for the agent alone."""
    return ["-ssh-command", f"prlimit {limit} env"]


@needs_root
@pytest.mark.parametrize("limited", ["a local run", "the host and the target", "the target"])
def test_every_limit_on_processes_gives_a_profile_or_an_error(xprof, limited):
    app = xprof.copy(build("budget.c"))
    become_user_without_processes(xprof)
    for tasks in range(1, 64):
        limit = f"--nproc={tasks}"
        route = {"a local run": [], "the host and the target": ["-ssh-command", "env"], "the target": shell_with(limit)}
        wrapper = [] if limited == "the target" else ["prlimit", limit]
        done = xprof(*route[limited], "-no-summary", app, "0.02", "0", wrapper=wrapper, status=None, timeout=60)
        assert all(line.startswith("xprof: ") for line in done.err.splitlines()), (tasks, done.err)
        if done.returncode == 0:
            break
        assert done.returncode == 2 and done.err.count("xprof: Error: ") == 1, (tasks, done.err)
        assert "raise 'ulimit -u'" in done.err.partition("xprof: Remedy: ")[2], (tasks, done.err)
    assert tasks > 5 and xprof.summary()["Result State"] == "complete"
    for report in ("summary", "top-down"):
        xprof("-report", report, wrapper=["prlimit", "--nproc=1"])


def test_a_small_stack_limit_is_the_apps_alone(xprof, where):
    limit = ["prlimit", f"--stack={128 << 10}"]
    script = f"ulimit -s; exec {build('shares.c')} 0.1"
    done = xprof(*where, "sh", "-c", script, wrapper=limit)
    assert where or done.out.startswith("128\n")
    for report in ("top-down", "callstacks", "pprof", "html"):
        xprof("-report", report, "-report-output", f"out.{report}", wrapper=limit)
    assert xprof.stacks(wrapper=limit).under("main", "heavy_caller") > 0
