"""A thin profile says why it is thin, and a healthy one says nothing. unit/diagnosis_test.cpp has the thresholds."""
import pytest

from harness import build, run

COARSE = ["-knob", "sampling-interval=1000", "-knob", "driver=perf"]


def test_a_sleeping_app(xprof):
    assert "slept nearly all the time" in xprof("-knob", "driver=ptrace", "sleep", "0.5", status=None).err


def test_an_app_without_samples_is_a_failure_with_a_cause(xprof):
    # Starting paused leaves out the fast start, which would sample even this.
    done = xprof(*COARSE, "-start-paused", "--", "true", status=2)
    assert "Warning: No samples were collected: sampling was paused" in done.err
    summary = xprof.summary(status=2)
    assert summary["Paused Time"] == summary["Elapsed Time"]


def test_a_few_samples_of_a_short_app_are_no_warning(xprof):
    done = xprof("-knob", "driver=ptrace", "--", build("shares.c", "-static"), "0.001")
    assert xprof.summary()["Sample Count"] > 0
    assert "Warning" not in done.err


def test_unsampled_system_time_is_shown(xprof):
    done = xprof("-knob", "driver=ptrace", "dd", "if=/dev/zero", "of=/dev/null", "bs=4M", "count=6000", status=None)
    summary = xprof.summary(status=None)
    assert summary["Unsampled CPU Time"] > summary["CPU Time"]
    assert "mostly system time" in done.err


def test_threads_too_short_for_the_driver_are_a_warning_even_when_quiet(xprof):
    done = xprof("-q", "-no-summary", "-knob", "driver=ptrace", "--", build("mayflies.c"), "1000", status=None)
    assert "Warning: No sample covers" in done.err and "end within one interval" in done.err
    assert "sampling-interval" not in done.err


def test_missing_symbols_get_one_line(xprof):
    app = xprof.copy(build("shares.c"))
    run("strip", app)
    lines = [line for line in xprof("--", app, "0.3").err.splitlines() if "Symbols are missing" in line]
    assert len(lines) == 1 and "shares (" in lines[0] and "libc" not in lines[0]
    assert xprof.rows("hotspots")[0]["Function"].startswith("func@0x")


def test_a_flat_report_does_not_repeat_a_warning_about_callers(xprof):
    warning = "has stacks that are incomplete"
    # Its deep stacks are cut, because a program with a leak check is never stopped.
    assert warning in xprof("--", build("leaky.c", "-fsanitize=address"), "300", "0").err
    assert warning in xprof("-report", "top-down").err
    assert warning in xprof("-report", "hotspots", "-group-by", "function,callstack").err
    assert xprof("-report", "hotspots").err == ""


@pytest.mark.clock
def test_a_healthy_run_has_no_findings(xprof):
    text = xprof("--", build("shares.c"), "0.5").err
    assert "Top Hotspots" in text and "Warning" not in text and "Note" not in text


@pytest.mark.parametrize("driver", ["perf", "ptrace"])
def test_healthy_short_runs_print_no_warning(xprof, driver):
    for directory in ["/", "/usr/share/doc"] * 3:
        options = ["-lR"] if directory != "/" else []
        assert "Warning" not in xprof("-knob", f"driver={driver}", "--", "ls", *options, directory).err
