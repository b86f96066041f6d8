"""What the agent of an offload target records: all that its user runs, each moment once, and nothing else."""
import contextlib
import re

import pytest

from harness import build

# They change the card's kernel settings, and would see the processes of any other test there.
pytestmark = pytest.mark.alone

ROOT_HOST = "mic0"
USER_HOST = "mic0-user"
PARANOID = "/proc/sys/kernel/perf_event_paranoid"
DAEMONS = {ROOT_HOST: "roots_daemon", USER_HOST: "users_daemon"}


def commission(host):
    """A script that gives the host's daemon its work, and prints how much CPU time that took."""
    return f"echo >/tmp/{DAEMONS[host]}.orders; cat /tmp/{DAEMONS[host]}.results"


@pytest.fixture(scope="module")
def card(x86_card):
    """Root and the ordinary user each have an offload daemon there, which is older than any run."""
    with contextlib.ExitStack() as cleanup:
        level = x86_card.shell(f"cat {PARANOID}").strip()
        cleanup.callback(x86_card.shell, f"echo {level} >{PARANOID}; rm -f /tmp/*s_daemon*")
        for host, name in DAEMONS.items():
            path = f"/tmp/{name}"
            x86_card.put(build("commissioned.c"), path)
            start = f"mkfifo -m 666 {path}.orders {path}.results; {path} {path}.orders {path}.results >/dev/null 2>&1 & echo $!"
            cleanup.callback(x86_card.shell, f"kill {int(x86_card.shell(start, host))}")
        yield x86_card


def offload(xprof, card, host, paranoid, script, *options):
    """The app only runs the script on the card."""
    card.shell(f"echo {paranoid} >{PARANOID}")
    xprof.share_cache()
    return xprof("-ssh-config", card.config, "-offload-target", host, *options, "--", "ssh", "-F", card.config, host, script)


def seconds_by_process(xprof, host):
    seconds = {}
    for row in xprof.rows("hotspots", "-group-by", "host,process"):
        if row["Host"] == host:
            seconds[row["Process"]] = seconds.get(row["Process"], 0) + row["CPU Time"]
    return seconds


def assert_daemon_counts_once(xprof, host, printed):
    """The agent goes by the same account of the kernel's as the daemon does. But that has the children's time in
    hundredths of a second, and the sampling clock runs on in interrupts, which take some percent of an emulated CPU."""
    truth = float(printed.splitlines()[0])
    assert seconds_by_process(xprof, host)[DAEMONS[host]] == pytest.approx(truth, abs=0.02 + 0.05 * truth)


@pytest.mark.parametrize("host, stranger, paranoid", [(ROOT_HOST, USER_HOST, 3), (USER_HOST, ROOT_HOST, 0)])
def test_sampling_the_system_keeps_only_the_users_processes(xprof, card, host, stranger, paranoid):
    run = offload(xprof, card, host, paranoid, f"{commission(host)}; {commission(stranger)}")
    assert "The whole system was sampled" in run.err
    assert_daemon_counts_once(xprof, host, run.out)
    stacks = xprof.stacks()
    assert stacks.under("main", "work", "in_daemon") > 0 and stacks.under("in_thread") > 0 and stacks.under("in_child") > 0
    unwanted = f"{DAEMONS[stranger]}|xprof|agent|swapper|kworker|ksoftirqd|rcu_|Unknown"
    assert not [name for name in seconds_by_process(xprof, host) if re.search(unwanted, name)]


def test_attaching_follows_threads_and_children_and_says_what_it_missed(xprof, card):
    run = offload(xprof, card, USER_HOST, 2, commission(USER_HOST))
    assert_daemon_counts_once(xprof, USER_HOST, run.out)
    stacks = xprof.stacks()
    assert stacks.under("main", "work", "in_daemon") > 0 and stacks.under("in_thread") > 0 and stacks.under("in_child") > 0
    missed = float(re.search(r"([\d.]+) s before attaching", run.err)[1])
    assert missed == pytest.approx(stacks.under("[Before attaching]") / 1e6, abs=0.001)


def test_without_perf_event_the_cpu_time_is_still_known(xprof, card):
    run = offload(xprof, card, USER_HOST, 3, commission(USER_HOST))
    assert "There are no samples" in run.err and "perf_event_paranoid is 3" in run.err
    assert "-knob stop-attached-process=true" in run.err
    assert_daemon_counts_once(xprof, USER_HOST, run.out)
    stacks = xprof.stacks()
    assert stacks.under("[Ended unseen]") > 0 and stacks.under("in_daemon") == 0


def test_without_perf_event_the_knob_allows_stops(xprof, card):
    run = offload(xprof, card, USER_HOST, 3, commission(USER_HOST), "-knob", "stop-attached-process=true")
    assert_daemon_counts_once(xprof, USER_HOST, run.out)
    stacks = xprof.stacks()
    assert stacks.under("main", "work", "in_daemon") > 0 and stacks.under("in_thread") > 0
    status = card.shell(f"cat /proc/$(pidof {DAEMONS[USER_HOST]})/status")
    assert "State:\tS" in status and "TracerPid:\t0" in status
