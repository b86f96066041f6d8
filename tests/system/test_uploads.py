"""What is sent to a target, and what is not sent again. The app's relative path exists only on the host's side."""
import os
import shutil

import pytest

from harness import build, needs_root
from servers import Wire

PADDING_BYTES = 1_000_000


@pytest.fixture
def app(xprof):
    """A program with a library that only SINK_LD_LIBRARY_PATH leads to. Padding makes each easy to see on the wire."""
    library = build("library.c", "-shared", "-fPIC", name="libmine.so")
    (xprof.dir / "sink").mkdir()
    xprof.env["SINK_LD_LIBRARY_PATH"] = f"/gone:{xprof.dir}/sink"
    shutil.copy(library, xprof.dir / "sink")
    shutil.copy(build("uses_library.c", f"-L{library.parent}", "-lmine"), xprof.dir / "app")
    pad(xprof.dir / "app")
    pad(xprof.dir / "sink/libmine.so")
    return "./app"


def pad(path):
    with open(path, "ab") as file:
        file.write(os.urandom(PADDING_BYTES))


def test_only_a_changed_or_damaged_file_is_sent_again(xprof, sshd, app):
    wire = Wire(sshd)
    sshd.config.write_text(sshd.entry("node", Port=wire.port))

    def paddings_sent():
        before = wire.bytes_to_target
        xprof("-target", "node", app)
        assert xprof.stacks().under("in_library") > 0
        return round((wire.bytes_to_target - before) / PADDING_BYTES)

    assert paddings_sent() > 2  # With the agent and the tracers.
    copies = list(sshd.dir.glob("cache/xprof/agents/upload-*"))
    assert paddings_sent() == 0
    pad(xprof.dir / app)
    assert paddings_sent() == 2
    for copy in copies:
        with open(copy, "r+b") as file:
            file.write(b"damage")
    assert paddings_sent() == 1


def test_runs_at_once_share_the_copies(xprof, sshd, app):
    for has_copies in (False, True):
        runs = [xprof.start("-target", "node", "-r", f"r{has_copies}{number}", app) for number in range(2)]
        for process in runs:
            said = xprof.finish(process).err
            assert not has_copies or "Uploading" not in said
    assert len(list(sshd.dir.glob("cache/xprof/agents/upload-*"))) == 2


@needs_root
def test_copies_do_not_fill_a_small_file_system(xprof, start_sshd):
    small = xprof.dir / "small"
    small.mkdir()
    server = start_sshd(wrapper=["unshare", "-m", "sh", "-c", f'mount -t tmpfs -o size=16m none {small}; exec "$@"', "sh"])
    (xprof.dir / "config").write_text(server.entry("node"))
    script = xprof.dir / "script"
    for version in range(4):
        script.write_text(f"#!/bin/sh\nls {small}/*/upload-* | wc -l; exit # {version}" + " " * PADDING_BYTES)
        script.chmod(0o755)
        done = xprof("-ssh-config", "config", "-target", "node", "-target-tmp-dir", small, "-return-app-exitcode", "./script")
    assert 1 <= int(done.out) <= 3
