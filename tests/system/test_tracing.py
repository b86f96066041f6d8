"""Stops for deep stacks and the ptrace driver leave the app as it is, or say what they changed."""
import os
import re

import pytest

from harness import NOBODY, WORKLOADS, assert_cpu_time, assert_share, build, needs_root, restricted, run

DEEP = "300"  # Some 80 KiB of stack.
CUT = "[Skipped stack frame(s)]"
DRIVERS = pytest.mark.parametrize("driver", ["perf", "ptrace"])
ON_TIME = "timed out 1, early 0, outlasted the signals 0\n"
TIMEOUTS = "".join(f"{call}: {ON_TIME}" for call in ("epoll_wait", "sigtimedwait", "semtimedop"))
DAEMON = 1


def profile(xprof, driver, *command, options=(), **keywords):
    return xprof(*options, "-return-app-exitcode", "-knob", f"driver={driver}", "--", *command, **keywords)


@DRIVERS
def test_ignored_signals_leave_timeouts_alone(xprof, driver):
    done = profile(xprof, driver, build("manners.c"), DEEP, "timeouts")
    assert done.out == TIMEOUTS and "changed the app" not in done.err
    assert xprof.stacks().under("main", "descend") > 0


@DRIVERS
def test_ignored_signals_leave_timeouts_alone_on_the_card(xprof, card, driver):
    done = profile(xprof, driver, build("manners.c", cross=True), DEEP, "timeouts", options=card.options())
    assert done.out == TIMEOUTS and "changed the app" not in done.err


@pytest.mark.parametrize("kind, output", [
    ("socket", f"recv: {ON_TIME}"), ("restless", "0 waits were interrupted\n"), ("signals", "1000 signals\n"),
    ("tracer", "traced: 0\n")], ids=lambda value: value.split()[0])
def test_a_deep_thread_notices_nothing(xprof, kind, output):
    assert profile(xprof, "perf", build("manners.c"), DEEP, kind).out == output
    assert xprof.summary()["Thread Hold Time"] > 0


def test_a_restless_deep_thread_is_never_interrupted_on_the_card(xprof, card):
    done = profile(xprof, "perf", build("manners.c", cross=True), DEEP, "restless", options=card.options())
    assert done.out == "0 waits were interrupted\n"


def test_a_thread_that_blocks_every_signal_has_whole_stacks_and_survives_its_exec(xprof):
    assert profile(xprof, "perf", build("manners.c"), DEEP, "block").out == "unblocked\n"
    assert xprof.stacks().share("main", "descend") > 0.5


def test_a_deep_go_program_survives_its_exec(xprof):
    run("go", "build", "-o", xprof.dir / "recursion", WORKLOADS / "recursion.go",
        env={**os.environ, "GOCACHE": str(xprof.dir / "go")})
    assert profile(xprof, "perf", "./recursion", build("manners.c"), "0", "unblock").out == "unblocked\n"
    assert xprof.summary()["Thread Hold Time"] > 0


def test_a_deep_thread_that_makes_many_calls_has_whole_stacks(one_cpu, xprof):
    profile(xprof, "perf", build("manners.c"), DEEP, "calls")
    assert xprof.stacks("-filter", "function=many_calls").share(CUT) < 0.2


@pytest.mark.clock
def test_stops_do_not_favour_the_code_before_a_wait(xprof):
    profile(xprof, "perf", build("manners.c"), DEEP, "bursts")
    stacks = xprof.stacks()
    after, before = stacks.under("after_nap"), stacks.under("before_nap")
    # A stop stands for about 4 ms, or for 8 ms once its cost has halved the rate.
    assert_share("after_nap", after / (after + before), 0.5, samples=(after + before) / 8000)


@pytest.mark.parametrize("options", [[], ["-collect-with", "runsa", "-knob", "event-config=cycles"]],
                         ids=["time", "cycles"])
def test_stops_are_not_charged_to_the_app(xprof, exact_card, options):
    xprof(*exact_card.options(), *options, "--", build("manners.c", cross=True), DEEP, "compute", "0.5")
    stacks = xprof.stacks()
    ours = re.compile("ptrace|get_signal|do_signal")
    assert sum(weight for stack, weight in stacks.items() if any(map(ours.search, stack))) == 0
    assert stacks.share("main", "descend") > 0.9


SANITIZERS = {
    "gcc": (["-fsanitize=address"], "gcc"),
    "gcc, static and stripped": (["-fsanitize=address", "-static-libasan", "-s"], "gcc"),
    "leaks only": (["-fsanitize=leak"], "gcc"),
    "clang": (["-fsanitize=address"], "clang"),
}


@DRIVERS
@pytest.mark.parametrize("kind", SANITIZERS)
def test_a_leak_check_passes_as_it_does_bare(xprof, driver, kind):
    flags, compiler = SANITIZERS[kind]
    done = profile(xprof, driver, "sh", "-c", f"{build('leaky.c', *flags, compiler=compiler)} {DEEP} 0; echo $?")
    assert done.out == "done\n0\n"
    if driver == "perf":
        assert "sanitizer checks for leaks" in done.err and "Thread Hold Time" not in xprof.summary()
        assert xprof.stacks().under(CUT) > 0
    else:
        assert "Warning" not in done.err


@DRIVERS
def test_a_leak_check_finds_what_it_finds_bare(xprof, driver):
    done = profile(xprof, driver, build("leaky.c", "-fsanitize=address"), DEEP, "3", status=1)
    assert "72 byte(s) leaked in 3 allocation(s)" in done.err


def test_a_leak_check_passes_under_ptrace_on_the_card(xprof, card):
    app = build("leaky.c", "-fsanitize=leak", cross=True)
    options = [*card.options(), "-search-dir", "/usr/aarch64-linux-gnu/lib"]
    assert profile(xprof, "ptrace", app, "1", "0", options=options).out == "done\n"


def test_without_a_filter_the_ptrace_driver_lets_a_leak_checker_go(xprof):
    done = profile(xprof, "ptrace", build("leaky.c", "-fsanitize=address"), "1", "0", options=restricted("2.6.38"))
    assert done.out == "done\n" and re.search("escaped.*cannot bear being traced: leaky", done.err)


def test_a_program_that_uses_ptrace_is_never_stopped(xprof):
    done = profile(xprof, "perf", build("manners.c", "-DUSES_PTRACE"), DEEP, "debug")
    assert done.out == "the child could be traced: 1\n" and "it uses ptrace itself" in done.err
    assert "Thread Hold Time" not in xprof.summary()


@pytest.mark.parametrize("kind, words", [
    ("debug", "could not use ptrace"), ("strict", "was refused SECCOMP_MODE_STRICT"), ("socket", "had a timeout")])
def test_the_ptrace_driver_names_what_it_changed(xprof, kind, words):
    done = profile(xprof, "ptrace", build("manners.c", "-DUSES_PTRACE"), "0", kind)
    assert f"Warning: The ptrace driver changed the app: manners {words}" in done.err


@needs_root
@DRIVERS
def test_a_setuid_program_gains_its_rights_or_the_run_says_so(xprof, driver):
    app = xprof.copy(build("manners.c"))
    setuid = xprof.copy(build("manners.c", name="setuid"))
    os.chown(setuid, DAEMON, DAEMON)
    setuid.chmod(0o4755)
    xprof.become_ordinary_user()
    done = profile(xprof, driver, app, DEEP, "exec", setuid, "0", "user", status=None)
    assert done.out == f"effective user {DAEMON if driver == 'perf' else NOBODY}\n"
    assert ("setuid did not gain its setuid rights" in done.err) == (driver == "ptrace")


@needs_root
@pytest.mark.clock
def test_the_ptrace_driver_samples_inside_a_pid_namespace(xprof):
    profile(xprof, "ptrace", "unshare", "--pid", "--fork", build("manners.c"), "0", "calls")
    summary = xprof.summary()
    # Its calls take a few percent, as system time. The first 50 ms, in which they are traced, may lack samples.
    assert summary["Unsampled CPU Time"] < 0.05 + 0.15 * 0.6
    assert_cpu_time("all", summary["CPU Time"] + summary["Unsampled CPU Time"], 0.6, summary["Sampling Interval"], 2)
