"""The app runs as if it had been typed there."""
import os
import random
import signal
import subprocess

import pytest

from harness import build, restricted, run, wait_until

AWKWARD = [b"two words", b"'", b'"', b"$HOME", b"`id`", b"line\nbreak", b"", b"*", b"\\", b"-r", b"\xff\xfe", b";"]
BUSY = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done"


def test_arguments_arrive_byte_for_byte(xprof, where):
    done = xprof(*where, "-return-app-exitcode", "--", "printf", r"%s\0", *AWKWARD)
    assert done.raw == b"".join(word + b"\0" for word in AWKWARD)


def test_streams_pass_through_unchanged(xprof, where):
    data = random.Random(1).randbytes(5_000_000)
    done = xprof(*where, "-quiet", "-no-summary", "--", "sh", "-c", f"cat; {BUSY}; printf 'to\\033stderr' >&2",
                 data=data)
    assert done.raw == data
    assert done.err.startswith("to\033stderr")


def test_environment_and_working_directory(xprof, where):
    done = xprof(*where, "-env", "A=x $y=z", "-env", "B=", "-app-working-dir", "/usr/share", "--", "sh", "-c",
                 f'echo "$A|${{B-unset}}|$PWD|$(pwd)"; {BUSY}')
    assert done.out == "x $y=z||/usr/share|/usr/share\n"


@pytest.mark.parametrize("driver", ["perf", "ptrace"])
def test_a_local_app_inherits_nothing_of_ours(xprof, driver):
    script = "exec 2>&1; ls /proc/self/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -n; umask; nice"
    script += "; env | grep -v -e ^XPROF_TRACE= -e ^OPENCL_LAYERS= -e ^INTEL_JIT_PROFILER64= -e ^INTEL_LIBITTNOTIFY64="
    expected = run("sh", "-c", script, env=xprof.env, cwd=xprof.dir)
    assert xprof("-knob", f"driver={driver}", "-return-app-exitcode", "sh", "-c", script).out == expected


@pytest.mark.parametrize("ending, code, words", [("exit 7", 7, "exit code 7"), ("kill -SEGV $$", 139, "signal 11")])
def test_a_failed_app_is_mentioned_and_its_status_is_optional(xprof, where, ending, code, words):
    app = ["--", "sh", "-c", f"{BUSY}; {ending}"]
    assert words in xprof(*where, "-no-summary", "-quiet", *app).err
    assert xprof.summary()["Application Exit Code"] == code
    xprof(*where, "-return-app-exitcode", *app, status=code)


def test_the_summary_goes_to_stdout_only_under_collect(xprof):
    plain = xprof("--", "sh", "-c", BUSY)
    assert plain.out == "" and "Elapsed Time" in plain.err
    assert f"xprof: Using result path `{xprof.dir}/r000hs'" in plain.err
    collected = xprof("-collect", "hotspots", "sh", "-c", BUSY)
    assert collected.out.startswith("Elapsed Time: ") and "Elapsed Time" not in collected.err
    assert all(line.startswith("xprof: ") for line in collected.err.splitlines())


def test_an_app_learns_that_its_reader_is_gone(xprof, where):
    process = xprof.start(*where, "-return-app-exitcode", "--", "yes")
    assert process.stdout.read(2) == b"y\n"
    process.stdout.close()
    assert process.wait(30) == 128 + signal.SIGPIPE


@pytest.mark.parametrize("trap, code", [("", 130), ("trap 'exit 5' INT;", 5)])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_ends_the_run_with_a_report(xprof, where, trap, code, send):
    process = xprof.start(*where, "--", "sh", "-c", f"{trap} {BUSY}; : >{xprof.dir}/ready; while :; do :; done")
    wait_until((xprof.dir / "ready").exists)
    send(process.pid, signal.SIGINT)
    assert "Top Hotspots" in xprof.finish(process).err
    summary = xprof.summary()
    assert (summary["Result State"], summary["Application Exit Code"]) == ("complete", code)


@pytest.mark.parametrize("rule", ["none", "no-perf"])
def test_waits_writes_timers_and_jobs_are_undisturbed(xprof, rule):
    app = build("undisturbed.c")
    expected = run(app)
    assert "0 ended early, on time" in expected and "0 cut short" in expected
    assert xprof(*restricted(rule), "--", app).out == expected


def test_closed_standard_streams_do_no_harm(xprof):
    xprof("--", build("shares.c"), "0.1", wrapper=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"],
          stdin=subprocess.DEVNULL)
    assert xprof.summary()["Result State"] == "complete"


def test_the_cost_of_recording_many_switches_is_named(xprof):
    assert "Recording so many switches slows the app" in xprof("-collect", "threading", build("ping_pong.c")).out
    calm = xprof("-collect", "threading", build("naps.c"))
    assert "switches" not in calm.out and "cannot tell preemption" not in calm.out
