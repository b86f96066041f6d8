"""-offload-target: the app here, and what it starts on a card, in one result.

As root, an offload target samples its whole system. So the only target here is an emulated card."""
import contextlib
import json
import os
import signal
import socket
import sqlite3
import time

import pytest

from harness import build, wait_until

HOST_SECONDS = 1
CARD_SECONDS = 4
TEN_PERCENT = 0.1
WORK_TIMES = ["Only Host Working", "Only Card Working", "Both Working", "Neither Working", "Not Observed"]

# When its ssh is killed, it ends as ssh does on a lost connection.
CLIENT_THAT_CAN_BE_CUT = """#!/bin/sh
exec 3<&0
ssh -F {config} "$@" <&3 &
echo $! >client.pid
wait $! || exit 255
"""


class Offload:
    """Makes the words of a shell script that works here and on the card."""

    def __init__(self, xprof, card):
        self.xprof = xprof
        self.card = card
        self.program_on_card = "/tmp/card-works"
        card.put(build("works.c", "-DWORK=card_work"), self.program_on_card)

    def options(self, host="mic0"):
        return ["-ssh-config", self.card.config, "-offload-target", host]

    def work_here(self, seconds):
        return f"{build('works.c', '-DWORK=host_work')} {seconds}"

    def work_on_card(self, seconds, host="mic0", before=":"):
        return f"ssh -n -F {self.card.config} {host} '{before}; {self.program_on_card} {seconds}'"

    def stretch_of(self, process):
        """The times of a process's first and last sample, in seconds."""
        self.xprof("-report", "sqlite", "-report-output", "samples.db")
        with contextlib.closing(sqlite3.connect(self.xprof.dir / "samples.db")) as database:
            return database.execute("""
                SELECT min(time_ns) / 1e9, max(time_ns) / 1e9
                FROM samples JOIN threads ON threads.id = thread WHERE process = ?""", [process]).fetchone()


@pytest.fixture
def offload(xprof, x86_card):
    made = Offload(xprof, x86_card)
    yield made
    x86_card.shell(f"rm -f {made.program_on_card}")


@pytest.fixture
def wrong_card_clock(x86_card):
    x86_card.shell("date -s '1999-01-01 00:00:00'")
    yield
    x86_card.shell(f"date -s @{int(time.time())}")


@pytest.mark.clock
@pytest.mark.alone
@pytest.mark.parametrize("host", ["mic0", "mic0-user"])
def test_work_here_and_then_on_the_card_shows_on_one_clock(xprof, offload, wrong_card_clock, host):
    # Root also sets the card's clock forward by many years, in mid-run.
    step_clock = "date -s @2100000000 >/dev/null" if host == "mic0" else ":"
    script = f"{offload.work_here(HOST_SECONDS)}; {offload.work_on_card(CARD_SECONDS, host, before=step_clock)}"
    started = time.monotonic()
    xprof(*offload.options(host), "--", "sh", "-c", script)
    took = time.monotonic() - started

    summary = xprof.summary()
    assert summary["Result State"] == "complete"
    assert summary["Card"] == host
    assert summary["Host CPU Time"] == pytest.approx(HOST_SECONDS, rel=TEN_PERCENT)
    assert summary["Card CPU Time"] == pytest.approx(CARD_SECONDS, rel=TEN_PERCENT)
    assert summary["Only Host Working"] == pytest.approx(HOST_SECONDS, rel=TEN_PERCENT)
    assert summary["Only Card Working"] == pytest.approx(CARD_SECONDS, rel=TEN_PERCENT)
    assert sum(summary[name] for name in WORK_TIMES) == pytest.approx(summary["Elapsed Time"], abs=1e-5)
    assert HOST_SECONDS + CARD_SECONDS <= summary["Elapsed Time"] <= took

    by_host = {row["Host"]: row["CPU Time"] for row in xprof.rows("hotspots", "-group-by", "host")}
    assert by_host == {summary["Host"]: summary["Host CPU Time"], host: summary["Card CPU Time"]}

    _, host_end = offload.stretch_of("works")
    card_start, card_end = offload.stretch_of("card-works")
    assert host_end < card_start < card_end <= summary["Elapsed Time"]
    # The work shares the card's one CPU with the agent, so it may take longer than its CPU time, but not less.
    assert card_end - card_start >= (1 - TEN_PERCENT) * CARD_SECONDS


def test_the_app_keeps_its_streams_signals_and_exit_code_and_commands_reach_the_card(xprof, offload):
    script = f"""
        trap 'echo interrupted' INT
        echo ready; until read -r word; do :; done
        {offload.work_on_card(0.3)}; echo paused work done; read -r word
        {offload.work_on_card(0.3)}; echo "$word" >&2; exit 7"""
    process = xprof.start(*offload.options(), "-return-app-exitcode", "--", "sh", "-c", script, bufsize=0)
    assert process.stdout.readline() == b"ready\n"
    os.killpg(process.pid, signal.SIGINT)  # The app survives it, so the card's run must too.
    assert process.stdout.readline() == b"interrupted\n"
    assert xprof("-command", "pause").out == "paused\n"
    process.stdin.write(b"go\n")
    assert process.stdout.readline() == b"paused work done\n"
    assert xprof("-command", "resume").out == "running\n"
    assert "farewell" in xprof.finish(process, status=7, data=b"farewell\n").err.splitlines()

    rows = xprof.rows("hotspots", "-group-by", "process-id", "-filter", "host=mic0", "-filter", "function=card_work")
    assert len(rows) == 1, "only the second process worked while the card was sampling"
    trace = json.loads(xprof("-report", "trace").out)["traceEvents"]
    processes = [event["args"]["name"] for event in trace if event["name"] == "process_name"]
    assert any(name.endswith(" on mic0)") for name in processes)


def test_a_card_that_is_lost_leaves_the_app_running_and_the_result_incomplete(xprof, offload):
    client = xprof.dir / "client"
    client.write_text(CLIENT_THAT_CAN_BE_CUT.format(config=offload.card.config))
    client.chmod(0o755)
    script = f"read -r word; {offload.work_here(0.2)}; echo survived"
    process = xprof.start("-ssh-command", client, "-offload-target", "mic0", "--", "sh", "-c", script)
    wait_until(lambda: any(stream.stat().st_size for stream in xprof.dir.glob("r000hs/stream-0.xps")))
    os.kill(int((xprof.dir / "client.pid").read_text()), signal.SIGKILL)

    xprof.finish(process, status=2, data=b"go\n")
    assert process.out == "survived\n"
    assert "the link to mic0 was lost" in process.err
    summary = xprof.summary(status=2)
    assert (summary["Result State"], summary["Application Exit Code"]) == ("incomplete", 0)
    assert xprof.stacks(status=2).under("host_work") > 0


def test_an_app_that_cannot_start_leaves_no_result(xprof, x86_card):
    xprof.refuses("-ssh-config", x86_card.config, "-offload-target", "mic0-user", "--", "./absent", status=3, saying="absent")


def test_an_unreachable_card_is_reported_before_the_app_starts(xprof):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # It does not listen, and nobody else can.
        target = f"127.0.0.1:{deaf.getsockname()[1]}"
        xprof.refuses("-offload-target", target, "--", "touch", "ran", status=2, saying="127.0.0.1")
    assert not (xprof.dir / "ran").exists()


def test_each_rank_of_a_job_may_not_record_the_card(xprof):
    xprof.env.update(OMPI_COMM_WORLD_RANK="0", OMPI_COMM_WORLD_SIZE="2")
    xprof.refuses("-offload-target", "127.0.0.1:1", "--", "true", status=1, saying="in front of the launcher")
