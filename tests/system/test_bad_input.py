"""Each mistake gets one message with a remedy, and the contract's exit status."""
import pytest

from harness import build, digest_of


@pytest.mark.parametrize("words, saying", [
    (["-tagret", "x", "ls"], "did you mean -target?"),
    (["-report", "hotpots"], "hotspots"),
    (["-collect", "nothing", "ls"], "hotspots"),
    (["-knob", "drvier=perf", "ls"], ["Cannot find knob drvier", "driver"]),
    (["-knob", "driver", "ls"], "needs a value"),
    (["-knob", "sampling-interval=0", "ls"], "from 0.01"),
    (["-knob", "sampling-interval=nan", "ls"], "from 0.01"),
    (["-env", "NOVALUE", "ls"], "NAME=VALUE"),
    (["-target"], "needs a value"),
    (["-target", "a;b", "ls"], "not a target name"),
    (["-target=-oProxyCommand=x", "ls"], "not a target name"),
    (["-target", "localhost:99999", "ls"], "not a target name"),
    (["-target", "localhost", "-ssh-config", "absent", "ls"], "cannot read the ssh_config"),
    (["-group-by", "module", "ls"], "does not apply"),
    (["-collect", "hotspots", "-report", "summary"], "cannot be combined"),
    (["-report", "summary", "r000hs"], "-r DIR"),
    (["-report", "hotspots", "-limit", "-3"], "whole number"),
    ([], "no app"),
], ids=str)
def test_usage_errors(xprof, words, saying):
    xprof.refuses(*words, status=1, saying=saying)


def test_apps_that_cannot_start(xprof, where):
    def make(name, content, mode=0o755):
        (xprof.dir / name).write_bytes(content)
        (xprof.dir / name).chmod(mode)
        return xprof.dir / name

    library = build("library.c", "-shared", "-fPIC", name="libgone.so")
    cases = [
        ("no-such-program", "no such program"),
        (xprof.dir / "absent", "no such file"),
        (xprof.dir, "is a directory"),
        (make("plain", b"#!/bin/sh\n", 0o644), "chmod +x"),
        (make("script", b"#!/no/shell\n"), "interpreter /no/shell is missing"),
        (make("windows", b"#!/bin/sh\r\n"), "carriage return"),
        (build("shares.c", cross=True), "built for aarch64"),
        (build("shares.c", "-Wl,--dynamic-linker=/no/ld.so"), "/no/ld.so is missing"),
        (build("uses_library.c", f"-L{library.parent}", "-lgone"), "libgone.so is missing"),
    ]
    for app, saying in cases:
        xprof.refuses(*where, "--", app, status=3, saying=saying)
    xprof.refuses(*where, "-app-working-dir", "/absent", "ls", status=3, saying="/absent")


def test_an_existing_result_is_never_overwritten(xprof):
    xprof("-r", "mine", "--", build("shares.c"), "0.05")
    before = digest_of(xprof.dir / "mine")
    xprof.refuses("-r", "mine", "--", "touch", "ran", status=1, saying="already holds something")
    xprof.refuses("-R", "hotspots", "-r", "mine", "-report-output", "mine/stream-0.xps", status=1, saying="part of")
    assert digest_of(xprof.dir / "mine") == before and not (xprof.dir / "ran").exists()


def test_missing_and_foreign_results(xprof):
    xprof.refuses("-R", "summary", status=2, saying="no result")
    xprof.refuses("-R", "summary", "-r", "absent", status=2, saying="does not exist")
    xprof.refuses("-R", "summary", "-r", "/usr", status=2, saying="not an xprof result")
    xprof.refuses("-r", "/proc/result", "ls", status=2, saying="cannot write")
    (xprof.dir / "result.json").write_text('{"format": 99}')
    xprof.refuses("-R", "summary", "-r", ".", status=2, saying="newer xprof")


def test_runs_that_start_together_get_their_own_results(xprof):
    for process in [xprof.start("--", build("shares.c"), "0.05") for _ in range(6)]:
        xprof.finish(process)
    assert sorted(path.name for path in xprof.dir.glob("r*")) == [f"r00{number}hs" for number in range(6)]
