"""The self-test passes where it should, and names the cause of each injected fault."""
import contextlib
import json
import os
import platform

import pytest

from harness import build, needs_root, needs_x86_kernel, restricted
from servers import make_key

STAGES = ["installation", "connection", "agent", "space", "permissions", "counters", "launch", "samples", "stacks",
          "symbols", "report"]


def stages(xprof, *options, status=0):
    rows = json.loads(xprof("-self-test", "-format", "json", *options, status=status).out)["rows"]
    assert [row["Stage"] for row in rows][:len(STAGES)] == STAGES
    return {row["Stage"]: row for row in rows}


def assert_passes(xprof, *options):
    found = stages(xprof, *options)
    assert {found[name]["Status"] for name in STAGES} <= {"ok", "warn"}
    assert found["samples"]["Status"] == "ok", found["samples"]
    assert found["report"]["Status"] == "ok" and not list(xprof.dir.glob("r0*"))
    return found


def assert_fails(xprof, stage, cause, remedy, *options):
    found = stages(xprof, *options, status=2)
    assert found[stage]["Status"] == "FAIL", found
    assert cause in found[stage]["Detail"] and remedy in found[stage]["Remedy"]
    assert {found[name]["Status"] for name in STAGES[STAGES.index(stage) + 1:]} == {"skip"}


def test_it_passes_here_and_over_ssh(xprof, where):
    assert assert_passes(xprof, *where)["stacks"]["Status"] == "ok"
    lines = xprof("-self-test", *where).out.splitlines()
    assert [line.split()[1] for line in lines][:len(STAGES)] == STAGES


def test_it_passes_for_an_ordinary_user(xprof):
    xprof.become_ordinary_user()
    assert "uid 0," not in assert_passes(xprof)["permissions"]["Detail"]


# This card runs in real time. While other tests keep it from a CPU it gets no timer interrupts, and the self-test rightly
# warns of the time without samples.
@pytest.mark.alone
def test_it_passes_on_the_x86_card(xprof, x86_card):
    found = assert_passes(xprof, *x86_card.options())
    assert "perf_event" in found["samples"]["Detail"] and found["stacks"]["Status"] == "ok"


@needs_root
@needs_x86_kernel
@pytest.mark.parametrize("is_cut_when_long, status", [(False, "ok"), (True, "warn")])
def test_stacks_that_are_cut_in_a_short_listing_are_judged_by_a_longer_one(xprof, is_cut_when_long, status):
    with_cut_stacks = build("in_kernel.c")
    when_long = with_cut_stacks if is_cut_when_long else f"{build('budget.c')} 0.1 0"
    ls = xprof.dir / "ls"
    ls.write_text(f"#!/bin/sh\nif [ $# = 3 ]; then exec {with_cut_stacks}; else exec {when_long}; fi\n")
    ls.chmod(0o755)
    xprof.env["PATH"] = f"{xprof.dir}:{xprof.env['PATH']}"
    assert stages(xprof, *restricted("3.10"))["stacks"]["Status"] == status


def test_it_passes_on_the_cards_with_counters(xprof, card_machine):
    assert assert_passes(xprof, *card_machine.card.options())["counters"]["Status"] == "ok"
    found = assert_passes(xprof, *card_machine.card.options("mic0-user"))
    assert "paranoid level 3" in found["permissions"]["Detail"] and "sysctl" in found["permissions"]["Remedy"]
    assert "ptrace" in found["samples"]["Detail"]


@pytest.mark.parametrize("damage, stage, cause", [
    (None, "agent", "is missing"),
    (lambda data: data[:len(data) // 2], "installation", "truncated"),
    (lambda data: b"", "installation", "truncated"),
    (lambda data: data.replace(b"xprof-agent version 0", b"xprof-agent version 9"), "installation", "another version (9"),
], ids=["missing", "truncated", "empty", "other version"])
def test_a_damaged_agent(xprof, where, damage, stage, cause):
    agent = xprof.install() / platform.machine() / "xprof-agent"
    if damage:
        agent.write_bytes(damage(agent.read_bytes()))
    else:
        agent.unlink()
    assert_fails(xprof, stage, cause, "reinstall", *where)
    xprof.refuses(*where, "ls", status=2, saying=cause)


def test_ls_missing(xprof, card):
    card.shell("mv /usr/bin/ls /usr/bin/ls.away")
    try:
        assert_fails(xprof, "launch", "'ls': no such program", "path", *card.options())
    finally:
        card.shell("mv /usr/bin/ls.away /usr/bin/ls")


@contextlib.contextmanager
def spoiled(card, how, *directories):
    options = {"read-only": "ro", "noexec": "noexec", "full": "size=64k"}[how]
    card.shell("; ".join(f"mkdir -p {path}; mount -t tmpfs -o {options} none {path}" for path in directories))
    try:
        yield
    finally:
        card.shell("; ".join(f"umount -l {path}" for path in directories))


@pytest.mark.parametrize("how, cause", [("read-only", "Read-only"), ("noexec", "noexec"), ("full", "No space")])
def test_a_useless_scratch_directory(xprof, exact_card, how, cause):
    with spoiled(exact_card, how, "/root/.cache"):
        space = assert_passes(xprof, *exact_card.options())["space"]
        assert space["Status"] == "warn" and cause in space["Detail"] and "scratch in /tmp" in space["Detail"]
        with spoiled(exact_card, how, "/tmp", "/var/tmp", "/dev/shm"):
            assert_fails(xprof, "agent", cause, "-target-tmp-dir", *exact_card.options())
            assert_passes(xprof, *exact_card.options(), "-target-tmp-dir", "/run")


def test_both_drivers_denied(xprof):
    denied = restricted("no-perf,no-ptrace")
    assert_fails(xprof, "permissions", "ptrace is blocked", "--cap-add PERFMON", *denied)
    xprof.refuses(*denied, "ls", status=2, saying=["perf_event_open is blocked", "ptrace is blocked"])


def test_a_wrong_host_key(xprof, sshd):
    sshd.known_hosts.write_text(f"[127.0.0.1]:{sshd.port} {make_key(xprof.dir / 'other')}")
    assert_fails(xprof, "connection", "host key of node has changed", "ssh-keygen", "-target", "node")


def test_target_info(xprof, card):
    def info(*options):
        rows = json.loads(xprof("-target-info", "-format", "json", *options).out)["rows"]
        return {row["Metric Name"]: row["Metric Value"] for row in rows}

    here = info()
    assert platform.release() in here["Operating System"] and here["Logical CPU Count"] == os.cpu_count()
    assert here["Memory"] == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    there = info(*card.options("mic0-user"))
    assert (there["Architecture"], there["ptrace"]) == ("aarch64", "usable")
    assert there["perf_event"].startswith("unusable") and "armv8_pmuv3" in there["Event Sources"]
