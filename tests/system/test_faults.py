"""Faults in mid-run, against a real SSH server: nothing received is lost, and nothing is left running."""
import os
import platform
import re
import signal
import struct

import pytest

from harness import build, needs_root, processes_with, wait_until
from harness import run as run_program
from processes import name_of, parent_of, threads_are_stopped
from servers import Wire


class Run:
    """A busy app with a busy child that has left its session, once the result holds samples of them."""

    def __init__(self, xprof, *options):
        self.xprof = xprof
        self.app = xprof.copy(build("shares.c"))
        self.process = xprof.start(*options, "--", "sh", "-c", f"setsid {self.app} 101 & {self.app} 100; true")
        wait_until(lambda: processes_with(f"{self.app}\x00100"))
        wait_until(lambda: self.stored()["CPU Time"] > 0.3)
        self.before = self.stored()

    def stored(self):
        return {"CPU Time": 0, **self.xprof.summary(status=2)}

    def agent(self, generations):
        """The worker is the app's second ancestor, and the keeper its third."""
        [pid] = processes_with(f"{self.app}\x00100")
        for _ in range(generations):
            pid = parent_of(pid)
        assert name_of(pid).startswith("xprof-")
        return pid

    def assert_survived(self, sshd):
        summary = self.stored()
        assert summary["Result State"] == "incomplete"
        assert all(summary[row] >= self.before[row] for row in ("Elapsed Time", "CPU Time"))
        assert self.xprof.stacks(status=2).share("shared_leaf") > 0.5
        wait_until(lambda: not processes_with(self.app) and not processes_with(sshd.dir / "cache"))
        assert len(list(sshd.dir.glob("cache/xprof/agents/run-*"))) == 0


@pytest.fixture
def wire(sshd):
    relay = Wire(sshd)
    sshd.config.write_text(sshd.entry("node", Port=relay.port))
    yield relay
    relay.cut()


def test_the_link_is_cut(xprof, sshd, wire):
    run = Run(xprof, "-target", "node")
    wire.cut()
    said = xprof.finish(run.process, status=2).err
    assert "link to node was lost" in said and "which ends the app too" in said
    run.assert_survived(sshd)


def test_the_link_falls_silent(xprof, sshd, wire):
    xprof.env["XPROF_LINK_TIMEOUT"] = "4"
    run = Run(xprof, "-target", "node")
    wire.is_silent = True
    assert "was silent for 4 s, which ends the app too" in xprof.finish(run.process, status=2).err
    run.assert_survived(sshd)


@pytest.mark.parametrize("driver", ["perf", "ptrace"])
@pytest.mark.parametrize("generations", [2, 3], ids=["worker", "keeper"])
def test_the_agent_is_killed(xprof, sshd, where, driver, generations):
    run = Run(xprof, *where, "-knob", f"driver={driver}")
    os.kill(run.agent(generations), signal.SIGKILL)
    said = xprof.finish(run.process, status=2).err
    assert "incomplete" in said and re.search("the agent was killed.*which end(s|ed) the app", said)
    assert "network" not in said and (generations == 3 or "out-of-memory" in said)
    run.assert_survived(sshd)


def spoil_code(pid):
    """Fills the process's own copy of its code with bytes that are no instruction on x86-64 or aarch64."""
    with open(f"/proc/{pid}/maps") as maps, open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
        addresses = next(line.split()[0] for line in maps if " r-xp " in line)
        start, end = (int(address, 16) for address in addresses.split("-"))
        memory.seek(start)
        memory.write(b"\x06" * (end - start))


@pytest.mark.parametrize("route", [[], ["-target", "node"], ["-target", "node", "-ssh-command", "ssh -F .ssh/config"]],
                         ids=["local", "libssh", "openssh"])
def test_an_agent_that_crashes_says_why(xprof, sshd, route):
    run = Run(xprof, *route)
    worker = run.agent(2)
    if route:  # A local agent has the user's own stderr.
        write_to_stderr_of(worker, b"its last words\n")
    os.kill(worker, signal.SIGSTOP)
    wait_until(lambda: threads_are_stopped(worker))
    spoil_code(worker)
    os.kill(worker, signal.SIGCONT)
    said = xprof.finish(run.process, status=2).err
    assert "SIGILL (illegal instruction)" in said and "another CPU" in said and "network" not in said
    assert not route or 'after it said "its last words"' in said
    run.assert_survived(sshd)


def write_to_stderr_of(pid, text):
    with open(f"/proc/{pid}/fd/2", "ab") as stderr:
        stderr.write(text)


def test_an_agent_that_dies_at_once_says_why(xprof, sshd, where):
    agent = xprof.install() / platform.machine() / "xprof-agent"
    code = bytearray(agent.read_bytes())
    entry, = struct.unpack_from("<Q", code, 24)
    for offset, address, size in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", run_program("readelf", "-lW", agent)):
        if 0 <= (inside := entry - int(address, 16)) < int(size, 16):
            struct.pack_into("4s", code, int(offset, 16) + inside, b"\x06" * 4)
    agent.write_bytes(code)
    xprof.refuses(*where, "true", status=2, saying=["SIGILL (illegal instruction)", "another CPU"])


def test_xprof_itself_is_killed(xprof, sshd, where):
    run = Run(xprof, *where)
    run.process.kill()
    said = xprof.finish(run.process, status=None).err
    assert where or "xprof was killed in mid-run, which ended the app" in said
    run.assert_survived(sshd)
    xprof("-finalize", status=2)
    assert (xprof.dir / "r000hs/symbols.xps").exists()


@needs_root
def test_the_hosts_disk_fills(xprof, sshd):
    script = 'mkdir small; mount -t tmpfs -o size=64k none small; "$@"; status=$?; cp -r small/r r000hs; exit $status'
    done = xprof("-target", "node", "-r", "small/r", "sh", "-c", f"{build('maze.cpp')} 20000; echo finished", status=2,
                 wrapper=["unshare", "-m", "sh", "-c", script, "sh"])
    assert done.out == "finished\n" and "No space left on device" in done.err
    summary = xprof.summary(status=2)
    assert summary["Result State"] == "incomplete" and summary["Sample Count"] > 100


@needs_root
def test_the_targets_disk_fills(xprof, start_sshd):
    small = xprof.dir / "small"
    small.mkdir()
    server = start_sshd(wrapper=["unshare", "-m", "sh", "-c", f'mount -t tmpfs -o size=4m none {small}; exec "$@"', "sh"])
    (xprof.dir / "config").write_text(server.entry("node"))
    done = xprof("-ssh-config", "config", "-target", "node", "-target-tmp-dir", small, "sh", "-c",
                 f"cat /dev/zero >{small}/fill; {build('shares.c')} 0.5")
    assert "No space left" in done.err
    assert xprof.stacks().under("shared_leaf") > 250000  # The agent stores nothing there during a run.


def test_a_slow_link_holds_up_neither_the_app_nor_the_samples(xprof, wire):
    xprof("-target", "node", "ls", "-l", "/usr/bin")  # Fetches the kernel's symbols.
    wire.bytes_per_second = 25000
    process = xprof.start("-target", "node", "sh", "-c", f"{build('maze.cpp')} 10000; : >{xprof.dir}/done")
    before = wire.bytes_to_host
    wait_until((xprof.dir / "done").exists)
    arrived_by_then = wire.bytes_to_host - before
    xprof.finish(process)
    assert arrived_by_then < 0.8 * (wire.bytes_to_host - before)
    summary = xprof.summary()
    assert summary["Lost Samples"] <= 0.01 * summary["Sample Count"] and summary["Result State"] == "complete"
