"""A thin profile says why it is thin."""
from harness import build, run

COARSE = ["-knob", "sampling-interval=1000", "-knob", "driver=perf"]


def test_a_sleeping_app(xprof):
    assert "slept nearly all the time" in xprof("-knob", "driver=ptrace", "sleep", "0.5", status=None).err


def test_a_short_app(xprof):
    done = xprof(*COARSE, "--", build("shares.c", "-static"), "0", status=None)
    assert "too short" in done.err
    assert (done.returncode == 2) == ("No samples" in done.err)


def test_unsampled_system_time_is_shown(xprof):
    done = xprof("-knob", "driver=ptrace", "dd", "if=/dev/zero", "of=/dev/null", "bs=4M", "count=3000", status=None)
    summary = xprof.summary(status=None)
    assert summary["Unsampled CPU Time"] > summary["CPU Time"]
    assert "mostly system time" in done.err


def test_missing_symbols_get_one_line(xprof):
    app = xprof.copy(build("shares.c"))
    run("strip", app)
    lines = [line for line in xprof("--", app, "0.3").err.splitlines() if "Symbols are missing" in line]
    assert len(lines) == 1 and "shares (" in lines[0] and "libc" not in lines[0]
    assert xprof.rows("hotspots")[0]["Function"].startswith("func@0x")


def test_a_healthy_run_has_no_findings(xprof):
    text = xprof("--", build("shares.c"), "0.5").err
    assert "Top Hotspots" in text and "Warning: The" not in text and "Symbols are missing" not in text
