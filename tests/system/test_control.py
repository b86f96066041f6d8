"""Attaching, pausing, stopping, ITT and waits."""
import contextlib
import json
import signal
import subprocess

import pytest

from harness import NOBODY, assert_cpu_time, build, needs_root, restricted, wait_until
from processes import threads_are_asleep
from runtimes import itt_flags


PHASE_S = 0.1


def play(process, letters):
    """Has workloads/phases.c run these phases, and waits for them."""
    process.stdin.write(letters.encode())
    process.stdin.flush()
    assert process.stdout.read(len(letters)) == letters.encode()


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as process:
        try:
            play(process, ".")
            yield process
        finally:
            process.kill()


def assert_phases(name, seconds, count, summary):
    assert_cpu_time(name, seconds, count * PHASE_S, summary["Sampling Interval"], stretches=count)


def await_samples(xprof, result="r000hs"):
    stream = xprof.dir / result / "stream-0.xps"
    wait_until(lambda: stream.exists() and stream.stat().st_size > 0)
    size = stream.stat().st_size
    wait_until(lambda: stream.stat().st_size > size)


def attach_to_crowd(xprof, letters, *options):
    """Samples these phases of a process with 300 threads, under a limit of 256 files. Returns xprof's messages."""
    with running(build("phases.c"), "300") as app:
        process = xprof.start(*options, "-target-pid", str(app.pid), wrapper=["prlimit", "--nofile=256:"])
        await_samples(xprof)
        play(app, letters)
        process.send_signal(signal.SIGINT)
        xprof.finish(process)
        play(app, "c")
    return process.err


def test_attaching_sees_all_300_threads_under_a_low_limit_of_files(xprof, where):
    # Each thread works only once, for 3 ms. Without stacks the rings hold the whole run, so none of that is lost however late
    # the agent reads them. The interval is short because each CPU's timer holds back up to one.
    said = attach_to_crowd(xprof, "c", *where, "-knob", "enable-stack-collection=false", "-knob", "sampling-interval=0.25")
    assert len(xprof.rows("hotspots", "-group-by", "thread", "-filter", "function=in_crowd")) == 300, said
    assert xprof.summary()["Total Thread Count"] == 301


@pytest.mark.clock
def test_an_attached_process_has_its_stacks_and_its_time(xprof, where):
    attach_to_crowd(xprof, "ca", *where)
    stacks = xprof.stacks()
    assert stacks.under("start_thread", "in_crowd") == stacks.under("in_crowd") > 0
    assert_phases("phase_a", stacks.under("main", "phase_a") / 1e6, 1, xprof.summary())


def test_an_attached_process_outlives_a_killed_xprof(xprof):
    with running(build("phases.c", name="a-rather-long-and-rare-name")) as app:
        process = xprof.start("-target-process", "a-rather-long-and-rare-name")
        await_samples(xprof)
        process.kill()
        xprof.finish(process, status=None)
        play(app, "a")
        process = xprof.start("-target-pid", str(app.pid))
        await_samples(xprof, "r001hs")
        play(app, "b")
        app.communicate(b"q")
        assert app.returncode == 0 and xprof.finish(process) and xprof.stacks().share("phase_b") > 0.9


def test_what_cannot_be_attached_to(xprof):
    xprof.refuses("-target-pid", "2147483647", status=3, saying="no process")
    xprof.refuses("-target-process", "no such thing", status=3, saying="no process")
    xprof.refuses("-target-pid", "5", "ls", status=1, saying="launches nothing")
    xprof.refuses("-ranks", "1", "ls", status=1, saying="inside the launcher")
    with running(build("phases.c", name="twin")) as app, running(build("phases.c", name="twin")):
        xprof.refuses("-target-process", "twin", status=3, saying=str(app.pid))
        xprof.refuses(*restricted("no-perf"), "-target-pid", str(app.pid), status=2, saying="blocked")


def test_the_whole_card(xprof, exact_card):
    exact_card.put(build("budget.c", cross=True), "/tmp/bystander")
    pid = exact_card.shell("/tmp/bystander 60 0 >/dev/null 2>&1 & echo $!").strip()
    try:
        xprof(*exact_card.options(), "-analyze-system", "-duration", "1")
    finally:
        exact_card.shell(f"kill {pid}")
    # The bystander never sleeps, so the card's one CPU is busy throughout, and mostly with it.
    summary = xprof.summary()
    assert_cpu_time("all", summary["CPU Time"], summary["Elapsed Time"], summary["Sampling Interval"])
    assert xprof.stacks("-filter", "process=bystander").under("main", "steady") / 1e6 > summary["CPU Time"] / 2
    xprof.refuses(*exact_card.options("mic0-user"), "-analyze-system", "-d", "1", status=2,
                  saying="perf_event_paranoid")


@pytest.mark.clock
@pytest.mark.parametrize("driver", ["perf", "ptrace"])
def test_paused_phases_hold_no_samples(xprof, where, driver):
    process = xprof.start(*where, "-knob", f"driver={driver}", "-start-paused", build("phases.c"))
    play(process, "b")
    for command, state, letters in [("status", "paused", "b"), ("resume", "running", "aa"), ("pause", "paused", "bb"),
                                    ("resume", "running", "a")]:
        assert xprof("-r", "r000hs", "-command", command).out == f"{state}\n"
        play(process, letters)
    assert xprof("-command", "stop").out == "stopped\n"
    assert "Warning" not in xprof.finish(process).err
    stacks, summary = xprof.stacks(), xprof.summary()
    assert stacks.under("phase_b") == 0
    assert_phases("phase_a", stacks.under("phase_a") / 1e6, 3, summary)
    # None of the four paused phases counts as time that lacks samples.
    assert summary["Paused Time"] > 4 * PHASE_S and summary["Unsampled CPU Time"] < 0.8 * PHASE_S
    xprof.refuses("-command", "status", status=2, saying="no collection")


@needs_root
def test_only_the_owner_has_control(xprof):
    xprof.install()
    process = xprof.start(build("phases.c"))
    play(process, "a")
    xprof("-command", "stop", status=2, user=NOBODY)
    assert xprof("-command", "status").out == "running\n"
    xprof.finish(process, data=b"q")


@pytest.mark.clock
def test_duration_delay_and_data_limit(xprof):
    xprof("-resume-after", "0.3", "-duration", "0.4", build("budget.c"), "600", "0", timeout=10)
    summary = xprof.summary()
    # Half of the delay tells a duration that begins after it from one that includes it.
    assert (summary["Elapsed Time"], summary["Paused Time"]) == pytest.approx((0.7, 0.3), abs=0.15)
    done = xprof("-data-limit", "0.001", build("shares.c"), "1.2")
    assert "data limit" in done.err and "total" in done.out and xprof.summary()["CPU Time"] < 0.9
    assert "was paused" in xprof("-start-paused", "sleep", "0.1", status=2).err


@pytest.mark.clock
def test_itt_pauses_tasks_and_thread_names(xprof, where):
    xprof(*where, "-start-paused", build("phases.c", *itt_flags()), data=b"braapbbr")
    assert xprof.stacks().under("phase_b") == 0
    assert_phases("phase_a", xprof.stacks().under("phase_a") / 1e6, 2, xprof.summary())
    xprof(*where, build("phases.c", *itt_flags()), data=b"aba")
    tasks = {row["Task"]: row for row in xprof.rows("hotspots", "-group-by", "task-domain,task")}
    assert (tasks["a"]["Task Domain"], tasks["a"]["Task Count"], tasks["b"]["Task Count"]) == ("solver", 2, 1)
    assert_phases("task a", tasks["a"]["CPU Time"], 2, xprof.summary())
    assert tasks["a"]["Task Time"] >= 2 * PHASE_S
    assert xprof.stacks("-filter", "task=b").share("phase_b") > 0.95
    assert xprof.rows("hotspots", "-group-by", "thread")[0]["Thread"].startswith("conductor ")
    assert "Task Time" not in xprof.rows("hotspots")[0]


@pytest.mark.clock
@pytest.mark.parametrize("user", ["this", "ordinary"])
def test_waits(xprof, user):
    app = xprof.copy(build("naps.c"))
    if user == "ordinary":
        xprof.become_ordinary_user()
    done = xprof("-collect", "threading", app)
    truth = json.loads(done.out.splitlines()[0])
    stacks = xprof.stacks("-metric", "wait time")
    # Lengths are exact but for stolen time. An ordinary user gets no stack for a nap that ends before the agent has looked.
    naps, missed_naps = 40, 3
    assert {name: stacks.under(name) / 1e6 for name in truth} == pytest.approx(truth, rel=0.02 + missed_naps / naps)
    assert xprof.stacks("-metric", "wait count").under("main", "doze") == pytest.approx(naps, abs=missed_naps)
    assert "CPU Utilization" in done.out and "queue_up" in done.out.partition("Top Waits")[2]
    assert {"Wait Time", "Wait Count", "Preemption Time"} <= set(xprof.rows("hotspots", "-group-by", "thread")[0])


def test_preemption_is_not_waiting_and_a_missed_stack_is_not_guessed(xprof):
    app = xprof.copy(build("budget.c"))
    xprof.become_ordinary_user()
    xprof("-collect", "threading", "taskset", "-c", "0", "sh", "-c", f"{app} 0.2 0 & {app} 0.2 0; wait")
    row = xprof.rows("hotspots", "-group-by", "process", "-filter", "process=budget")[0]
    assert row["Preemption Time"] > 0.3 and row["Wait Time"] < 0.05
    script = "import time\nfor _ in range(1500): time.sleep(2e-5); sum(range(3000))"
    done = xprof("-collect", "threading", "/usr/bin/python3", "-c", script)
    stacks = xprof.stacks("-metric", "wait time")
    if "has no stack" in done.out:
        assert stacks.under("[Wait whose stack was missed]") > 0
    sleeping = sum(weight for stack, weight in stacks.items() if "nanosleep" in stack[-1] or "missed" in stack[-1])
    assert sleeping > 0.9 * stacks.total()


def test_the_waits_of_an_attached_process(xprof):
    with running(build("phases.c"), "2") as app:
        wait_until(lambda: threads_are_asleep(app.pid))
        xprof("-collect", "threading", "-target-pid", str(app.pid), "-duration", "0.3")
    # Two threads and the first one wait from before the start until after the end, so no clock is needed to judge.
    stacks = xprof.stacks("-metric", "wait time")
    for seconds in (stacks.under("in_crowd") / 2e6, stacks.under("main") / 1e6):
        assert 0.3 <= seconds <= xprof.summary()["Elapsed Time"] + 1e-6
