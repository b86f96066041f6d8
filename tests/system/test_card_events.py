"""Events on a Xeon Phi as tests/tools/restrict.c imitates it: Linux 2.6.38, 244 CPUs, two counters and 1,024 descriptors."""
import os
import subprocess

import pytest

from described_cpus import CPUS
from harness import assert_share, build, descriptor_limit, needs_root, restricted, run
from test_events import assert_metrics, event_table, runsa

CARD = CPUS["knights-corner"]
EXPLORE = ["-collect", "knc-general-exploration"]
GROUP_COUNT = 9
FAULTS_IN_ROUND = 40  # Of workloads/fault_team.c.
CYCLES_IN_FAULT = CARD.rates["4:2a"]
USERS_LIMIT = descriptor_limit("1024")


def card(xprof, rotation="shown", inner=USERS_LIMIT, cpu_count=244):
    return CARD.options(xprof.dir, "2.6.38", rotation, cpu_count, inner)


def assert_whole_stacks(xprof, metric, slack=0.005):
    """The workloads keep no frame pointers."""
    stacks = xprof.stacks("-metric", metric)
    three, one = stacks.under("work", "three_parts"), stacks.under("work", "one_part")
    assert_share(metric, three / (three + one), 0.75, event_table(xprof)[metric]["Hardware Event Sample Count"], slack)
    summary = xprof.summary()
    assert summary["Incomplete Stacks"] <= 0.01 * summary["Sample Count"]
    return three + one


def shares_of_time(xprof):
    return [event["Time Counted (%)"] / 100 for event in event_table(xprof).values()]


def assert_turns_are_fair(xprof):
    """A run ends in the middle of a round of turns, and may have only one whole round."""
    for share in shares_of_time(xprof):
        assert 1 / 2 < share * GROUP_COUNT < 2, shares_of_time(xprof)


def test_software_events_get_whole_stacks_and_exact_totals(xprof):
    done = xprof(*restricted("2.6.38"), *runsa("page-faults"), build("fault_team.c"), "1", "500")
    assert "frame pointers" not in done.out
    # Starting the program takes under 200 faults.
    assert event_table(xprof)["page-faults"]["Hardware Event Count"] == pytest.approx(500 * FAULTS_IN_ROUND + 100, abs=100)
    assert assert_whole_stacks(xprof, "page-faults") == pytest.approx(500 * FAULTS_IN_ROUND, abs=11)


def test_a_thread_that_blocks_every_signal_is_sampled_too(xprof):
    xprof(*restricted("2.6.38"), *runsa("page-faults:sa=101"), build("fault_team.c"), "1", "2500", "block")
    assert assert_whole_stacks(xprof, "page-faults") > 2500 * FAULTS_IN_ROUND / 2


def test_stopping_at_overflows_disturbs_nothing(xprof):
    app = build("undisturbed.c")
    assert xprof(*restricted("2.6.38"), *runsa("page-faults:sa=1,cpu-clock"), "-no-summary", app).out == run(app)


@pytest.mark.clock
def test_the_interval_is_no_shorter_than_the_timer_allows(xprof):
    done = xprof(*restricted("2.6.38"), "-knob", "driver=perf", "-knob", "sampling-interval=1",
                 build("shares.c", "-fno-omit-frame-pointer"), "0.5")
    summary = xprof.summary()
    assert summary["Sampling Interval"] == 0.01 and "without high-resolution timers" in done.err
    assert summary["CPU Time"] == pytest.approx(0.5, rel=0.15)


def test_an_attached_process_is_stopped_only_under_the_knob(xprof):
    with subprocess.Popen([build("fault_team.c"), "2", "1000000"]) as app:
        try:
            attach = [*restricted("2.6.38"), "-knob", "event-config=page-faults:sa=101", "-target-pid", str(app.pid),
                      "-duration", "0.5"]
            assert "-knob stop-attached-process=true" in xprof(*attach).err
            assert xprof.stacks().under("work", "three_parts") == 0

            xprof(*attach, "-knob", "stop-attached-process=true")
            assert_whole_stacks(xprof, "page-faults")
            assert xprof.stacks().share("work") > 0.99
            states = run("sh", "-c", f"grep -hE '^(State|TracerPid|SigPnd)' /proc/{app.pid}/task/*/status").split()
            assert app.poll() is None and not {"t", "T"} & set(states)
            assert all(int(word, 16) == 0 for word in states if word[0].isdigit())
        finally:
            app.kill()


@needs_root
def test_the_members_of_a_group_start_with_its_leader(xprof):
    xprof(*card(xprof), "-collect", "knc-hotspots", "-knob", "driver=perf", build("faults.c"), "20")
    assert_metrics(xprof, {"CPI Rate": 4})


@needs_root
def test_one_thread_has_all_groups_open_and_whole_stacks(xprof):
    done = xprof(*card(xprof, inner=descriptor_limit("1000:1024")), *EXPLORE, "sh", "-c",
                 f"ulimit -Sn; ulimit -Hn; exec {build('fault_team.c')} 1 1500")
    assert done.out.startswith("1000\n1024\n") and "their share of time" not in done.out
    assert_turns_are_fair(xprof)
    assert xprof.summary()["Clockticks"] == pytest.approx(1500 * FAULTS_IN_ROUND * CYCLES_IN_FAULT, rel=0.25)
    assert_metrics(xprof, {name: CARD.exploration[name] for name in ("CPI Rate", "Vectorization Intensity")})
    assert_whole_stacks(xprof, "CPU_CLK_UNHALTED")


@needs_root
def test_threads_that_end_within_a_round_share_out_the_groups(xprof):
    """Of every three tasks, one does the work."""
    script = f"for run in $(seq 90); do (:); {build('fault_team.c')} 1 30; done"
    done = xprof(*card(xprof), *EXPLORE, "sh", "-c", script)
    assert "their share of time" not in done.out
    assert_turns_are_fair(xprof)


@pytest.mark.clock
@needs_root
def test_244_threads_take_fair_turns_within_1024_descriptors(xprof):
    done = xprof(*card(xprof), *EXPLORE, build("fault_team.c"), "244", "8")
    assert "their share of time" not in done.out and "Some threads have no samples" not in done.out
    assert_turns_are_fair(xprof)
    # The time by which a count is scaled holds the thread's stops too, and the groups differ in how many they cause.
    assert xprof.summary()["Clockticks"] == pytest.approx(244 * 8 * FAULTS_IN_ROUND * CYCLES_IN_FAULT, rel=0.25)
    assert xprof.summary()["CPI Rate"] == pytest.approx(4, rel=0.002)


@pytest.mark.clock
@needs_root
def test_threads_take_turns_too_when_they_outnumber_the_descriptors(xprof):
    xprof(*card(xprof, inner=descriptor_limit("128")), "-collect", "knc-hotspots", build("fault_team.c"), "100", "10")
    # The events may take 103 descriptors, so about half of the threads have counters at a time.
    assert all(0.25 < share < 0.75 for share in shares_of_time(xprof)), shares_of_time(xprof)
    assert xprof.summary()["Clockticks"] == pytest.approx(100 * 10 * FAULTS_IN_ROUND * CYCLES_IN_FAULT, rel=0.25)


# Each change of turn makes 488 calls to the scripted kernel. Beside other tests that takes so long that the run has no
# time for a whole round.
@pytest.mark.alone
@needs_root
def test_the_agent_rotates_the_groups_of_244_cpus_where_the_kernel_would_starve_them(xprof):
    words = [*EXPLORE, "-knob", "driver=perf", "-knob", "enable-stack-collection=false", build("fault_team.c"), "1"]
    xprof.refuses(*card(xprof), *words, "1", status=2, saying=["need 4392 file descriptors", "-allow-multiple-runs"])

    done = xprof(*card(xprof, rotation="hidden", inner=()), *words, "1500")
    assert max(shares_of_time(xprof)) > 0.8 and "less than their share of time" in done.out

    done = xprof(*card(xprof, inner=()), *words, "4000")
    assert_turns_are_fair(xprof)
    assert "their share of time" not in done.out


@pytest.mark.alone
@needs_root
def test_turns_go_on_while_the_totals_of_244_cpus_are_read(xprof):
    """Each CPU has another group in a turn. So a turn that ran over cannot be made up for once the app has moved."""
    cpus = os.sched_getaffinity(0)
    app = build("fault_team.c")
    script = f"taskset -c {min(cpus)} {app} 1 1500; taskset -c {max(cpus)} {app} 1 2500"
    xprof(*card(xprof, inner=()), *EXPLORE, "-knob", "driver=perf", "-knob", "enable-stack-collection=false", "sh", "-c", script)
    assert_turns_are_fair(xprof)


@needs_root
def test_bandwidth_is_estimated_and_says_so(xprof):
    done = xprof(*CARD.options(xprof.dir, "2.6.38"), "-collect", "knc-bandwidth", build("faults.c"), "20")
    assert "Memory bandwidth cannot be measured" in done.out
    megabytes = xprof.summary()["Clockticks"] / CYCLES_IN_FAULT * 64 / 1e6
    assert_metrics(xprof, {"Estimated Memory Reads (MB)": 1000 * megabytes, "Estimated Memory Writes (MB)": 250 * megabytes,
                           "Estimated Bytes per Clocktick": 0.8})
