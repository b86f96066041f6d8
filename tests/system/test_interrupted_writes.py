"""A signal in the middle of a write leaves no temporary file, and the old file as it was."""
import signal

import pytest

from harness import build

COMMANDS = {"export": "-R html -r result -report-output old.html",
            "database": "-R sqlite -r result -report-output old.db",
            "archive": "-archive new.xprof -r result",
            "finalize": "-finalize -r result",
            "unpack": "-R hotspots -r old.xprof"}


@pytest.fixture(scope="module")
def xprof(module_xprof):
    xprof = module_xprof
    (xprof.dir / "tmp").mkdir()
    xprof.env["TMPDIR"] = str(xprof.dir / "tmp")
    xprof("-r", "result", build("budget.c"), "0.02", "0.02")
    xprof("-archive", "old.xprof", "-r", "result")
    for name in ("old.html", "old.db"):
        (xprof.dir / name).write_text("the old file")
    return xprof


def contents(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def with_tool(*settings):
    return ["env", f"LD_PRELOAD={build('../tools/interrupt_write.c', '-shared', '-fPIC')}", *settings]


def check_interruption(xprof, command, number, *settings):
    before = contents(xprof.dir)
    xprof(*COMMANDS[command].split(), wrapper=with_tool(f"INTERRUPT_SIGNAL={int(number)}", *settings), status=-number)
    assert contents(xprof.dir) == before


@pytest.mark.parametrize("command", COMMANDS)
def test_where_temporary_files_need_a_name(xprof, command):
    for number in (signal.SIGINT, signal.SIGTERM):
        check_interruption(xprof, command, number, "INTERRUPT_LIKE_NFS=1")


@pytest.mark.parametrize("command", sorted(set(COMMANDS) - {"unpack"}))
def test_sigkill(xprof, command):
    check_interruption(xprof, command, signal.SIGKILL)


def test_a_named_temporary_file_replaces_the_old_one(xprof):
    (xprof.dir / "table.txt").write_text("the old file")
    xprof("-R", "hotspots", "-r", "result", "-report-output", "table.txt", wrapper=with_tool("INTERRUPT_LIKE_NFS=1"))
    assert (xprof.dir / "table.txt").read_text() == xprof("-R", "hotspots", "-r", "result").out
    assert not list(xprof.dir.glob(".xprof*"))
