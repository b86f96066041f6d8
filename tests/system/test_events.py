"""Events: software ones here, a real PMU where there is one, the card's, and scripted ones of other CPUs."""
import json

import pytest

from described_cpus import CPUS
from harness import assert_share, build, check_shares, needs_root, restricted, run

EACH_CPU = pytest.mark.parametrize("cpu", CPUS.values(), ids=CPUS)


def runsa(events):
    return ["-collect-with", "runsa", "-knob", f"event-config={events}"]


def event_table(xprof, *options):
    tables = json.loads(xprof("-R", "summary", "-format", "json", *options).out)["tables"]
    return {row["Hardware Event Type"]: row for row in tables["Hardware Events"]["rows"]}


def by_function(xprof, report="hotspots"):
    return {row["Function"]: row for row in xprof.rows(report, "-inline-mode", "off")}


def has_pmu(xprof):
    return any(line.split()[0] == "cycles" for line in xprof("-list-events").out.splitlines())


def test_page_faults_alone_work_in_every_report(xprof):
    xprof(*runsa("page-faults"), build("faults.c"), "400")
    column = "Hardware Event Count:page-faults"
    for report in ("hotspots", "hw-events"):
        rows = by_function(xprof, report)
        assert rows["three_parts"][column] / sum(row[column] for row in rows.values()) == pytest.approx(0.75, abs=0.02)
        assert "CPU Time" not in rows["one_part"]
    tree = {row["Function Stack"]: row[f"{column}:Total"] for row in xprof.rows("top-down")}
    assert (tree["three_parts"], tree["one_part"]) == pytest.approx((75, 25), abs=2)
    assert event_table(xprof)["page-faults"]["Hardware Event Count"] == pytest.approx(160000, rel=0.01)


def test_metric_chooses_what_weighs_and_sorts(xprof):
    xprof("-knob", "event-config=PAGE-FAULTS:sa=7", "sh", "-c", f"{build('faults.c')} 30; {build('shares.c')} 0.6")
    assert xprof.rows("hotspots")[0]["Function"] == "shared_leaf"
    assert xprof.rows("hotspots", "-metric", "page-faults")[0]["Module"] == "faults"
    # Each of the 30 rounds is cut by under one period of 7 faults.
    pages = sum(50 + turn * 37 % 101 for turn in range(30))
    assert xprof.stacks("-metric", "page-faults").under("main", "one_part") == pytest.approx(pages, abs=30 * 7)
    xprof.refuses("-R", "folded", "-metric", "page-fault", status=1, saying="PAGE-FAULTS")


@pytest.mark.parametrize("events, status, saying", [
    ("page-fault", 1, "did you mean page-faults"), ("page-faults:sa=0", 1, "period"), ("page-faults:x", 1, "modifier"),
    ("page-faults:u:k", 1, "both"), ("page-faults:cmask=1", 1, "does not fit")])
def test_events_that_cannot_be_counted_are_refused_before_the_app_starts(xprof, events, status, saying):
    xprof.refuses(*runsa(events), "touch", "ran", status=status, saying=saying)
    assert not (xprof.dir / "ran").exists()


@pytest.mark.clock
def test_without_counters_cycles_become_the_clock_and_nothing_is_invented(xprof):
    none = restricted("no-perf")
    done = xprof(*none, *runsa("CPU_CLK_UNHALTED.THREAD_P"), build("shares.c"), "0.5")
    assert "The CPU clock was sampled instead" in done.err
    assert list(xprof.rows("hw-events")[0])[:2] == ["Function", "CPU Time"]
    check_shares(xprof, done.out)
    xprof.refuses(*none, *runsa("instructions"), "ls", status=2, saying="blocked")
    assert "were left out" in xprof(*none, "-collect", "general-exploration", build("shares.c"), "0.3").err
    assert xprof.summary()["CPI Rate"] == "unavailable" and xprof.rows("hotspots")[0]["CPI Rate"] is None


def test_this_machines_own_counters(xprof):
    if not has_pmu(xprof):
        pytest.skip("this machine has no PMU")
    xprof(*runsa("cycles:u,instructions:u"), build("known_length.c"), "500000000")
    assert event_table(xprof)["instructions:u"]["Hardware Event Count"] == pytest.approx(1e9, rel=0.02)


def test_the_duration_type_scales_periods(xprof):
    xprof("-c", "hotspots", "-target-duration-type", "medium", "-k", "event-config=page-faults:sa=5", build("faults.c"), "20")
    assert event_table(xprof)["page-faults"]["Events Per Sample"] == 50 and xprof.summary()["Sampling Interval"] == 0.01
    xprof("-collect-with", "runss", build("shares.c"), "0.2")
    assert xprof.summary()["Collector Type"] == "ptrace"
    assert "knc-general-exploration" in xprof("-knob-list").out


def test_the_card_samples_cycles_and_instructions_with_stacks(xprof, exact_card):
    xprof(*exact_card.options(), *runsa("cycles:u:sa=1000000,INSTRUCTIONS_EXECUTED:u:sa=1000000"),
          build("known_length.c", cross=True), "150000000")
    for name, row in event_table(xprof).items():
        assert row["Hardware Event Count"] == pytest.approx(3e8, rel=0.01)
        assert xprof.stacks("-metric", name).under("main", "count_down") == pytest.approx(3e8, rel=0.03)
    listed = xprof(*exact_card.options(), *runsa("?")).out
    assert "inst_retired" in listed and "cache-misses" not in listed
    xprof.refuses(*exact_card.options(), *runsa("cache-misses"), "ls", status=2, saying="no such event")


def test_ten_events_on_seven_counters(xprof, exact_card):
    ten = runsa(",".join(["cycles:u:sa=5000000"] * 10))
    app = [build("known_length.c", cross=True), "400000000"]
    xprof(*exact_card.options(), *ten, *app)
    multiplexed = event_table(xprof)
    assert "run 2 of 2" in xprof(*exact_card.options(), *ten, "-allow-multiple-runs", *app).err
    assert len(multiplexed) == 10
    for name, row in event_table(xprof).items():
        assert (row["Hardware Event Count"], row["Time Counted (%)"]) == (pytest.approx(8e8, rel=0.01), 100)
        assert multiplexed[name]["Hardware Event Count"] == pytest.approx(8e8, rel=0.05)
        assert 55 < multiplexed[name]["Time Counted (%)"] < 85
    assert "too short to trust" in xprof(*exact_card.options(), *ten, app[0], "20000000").err


def assert_metrics(xprof, expected):
    summary = xprof.summary()
    assert {name: summary[name] for name in expected} == pytest.approx(expected, rel=0.002)


def assert_a_function_has_its_own_events(xprof):
    """In workloads/faults.c three quarters of every event are in one function, whose CPI comes from just those."""
    counts = by_function(xprof, "hw-events")["three_parts"]
    events = event_table(xprof)
    for name, event in events.items():
        samples = event["Hardware Event Sample Count"]
        share = counts[f"Hardware Event Count:{name}"] / (samples * event["Events Per Sample"])
        assert_share(name, share, 0.75, samples)
    cycles, instructions = (counts[f"Hardware Event Count:{name}"] for name in list(events)[:2])
    assert by_function(xprof)["three_parts"]["CPI Rate"] == pytest.approx(cycles / instructions, abs=0.001)


@needs_root
@EACH_CPU
@pytest.mark.parametrize("analysis", ["general-exploration", "uarch-exploration"])
def test_exploration(xprof, cpu, analysis):
    done = xprof(*cpu.options(xprof.dir), "-collect", analysis, "-knob", "enable-stack-collection=false", build("faults.c"))
    assert "left out" not in done.out
    assert_metrics(xprof, cpu.exploration)
    # The scripted counters round a period up to whole page faults, of which the busiest event has only four to a period.
    # Besides, each of a formula's four events misses under a period on each CPU, and the rarest has 159 samples.
    whole = {name.removesuffix("(%)"): value for name, value in xprof.rows("hotspots", "-group-by", "process")[0].items()}
    assert {name: whole[name] for name in cpu.exploration} == pytest.approx(cpu.exploration, rel=1 / 4 + 4 * 2 / 159)
    assert_a_function_has_its_own_events(xprof)
    assert any(f"Advice: {name}" in done.out for name in cpu.exploration) == ("Intel" in cpu.cpuinfo)


@needs_root
@EACH_CPU
def test_memory_access(xprof, cpu):
    xprof(*cpu.options(xprof.dir), "-collect", "memory-access", build("faults.c"))
    faults = xprof.summary()["Clockticks"] / 100000
    assert faults == pytest.approx(80000, rel=0.02)
    assert_metrics(xprof, {name: rate * faults for name, rate in cpu.memory.items()})
    assert set(cpu.memory) <= set(by_function(xprof)["one_part"])


@needs_root
@EACH_CPU
@pytest.mark.parametrize("analysis", ["advanced-hotspots", "lightweight-hotspots", "knc-hotspots", "performance-snapshot"])
def test_the_smaller_analyses(xprof, cpu, analysis):
    xprof(*cpu.options(xprof.dir), "-collect", analysis, build("faults.c"), "100")
    assert_metrics(xprof, {"CPI Rate": cpu.exploration["CPI Rate"]})
    if analysis == "performance-snapshot":
        summary = xprof.summary()
        assert summary["Sample Count"] == 0 and summary["Page Faults"] == pytest.approx(summary["Clockticks"] / 1e5, abs=5)
    else:
        assert_a_function_has_its_own_events(xprof)
        assert (xprof.stacks().under("main", "one_part") == 0) == (analysis == "lightweight-hotspots")


@needs_root
@pytest.mark.parametrize("options", [[], ["-allow-multiple-runs"]], ids=["one run", "many runs"])
def test_knights_corner_on_its_own_kernel(xprof, options):
    cpu = CPUS["knights-corner"]
    xprof(*cpu.options(xprof.dir, "2.6.38"), *options, "-collect", "knc-general-exploration", build("faults.c"), "100")
    assert_metrics(xprof, cpu.exploration)
    assert xprof.summary()["Collector Type"] == "perf_event"
    assert by_function(xprof, "hw-events")["three_parts"]["Hardware Event Count:VPU_ELEMENTS_ACTIVE"] > 0


ESTIMATE_CALLS = ["-c", "advanced-hotspots", "-knob", "collection-detail=stack-and-callcount"]


def assert_calls_are_estimated(xprof, done):
    truth, rows = json.loads(done.out.splitlines()[0]), by_function(xprof)
    assert done.out.count("long_one\":") == 1 and "Call counts are estimated" in done.out
    for name in ("long_one", "medium", "short_one", "twice", "thrice"):
        # The 10 % that docs/hardware-events.md promises.
        assert rows[name]["Call Count"] == pytest.approx(truth[name], rel=0.1), name
    assert rows["tiny"]["Call Count"] in (None, pytest.approx(truth["tiny"], rel=0.1))


def test_call_counts_are_estimated_in_one_run(xprof, exact_card):
    options = [*exact_card.options(), *ESTIMATE_CALLS, "-knob", "sampling-interval=0.4"]
    assert_calls_are_estimated(xprof, xprof(*options, build("calls.c", cross=True), "300"))


@pytest.mark.clock
def test_calls_are_estimated_here_unless_breakpoints_slow_this_cpu(xprof):
    slowdown = run(build("../tools/breakpoint_slowdown.c"))
    if not slowdown:
        pytest.skip("this machine has no hardware breakpoints")
    # The agent draws the line at 1.5.
    if 1.2 < float(slowdown) < 2:
        pytest.skip(f"breakpoints slow this CPU {float(slowdown):.1f} times, which allows either answer")
    done = xprof(*ESTIMATE_CALLS, build("calls.c"), "1500")
    rows = by_function(xprof)
    long_s, short_s = rows["long_one"]["CPU Time"], rows["short_one"]["CPU Time"]
    assert_share("short_one", short_s / (short_s + long_s), 36 / (36 + 50), (short_s + long_s) / 0.001)
    if float(slowdown) >= 2:
        assert "on this CPU a breakpoint slows" in done.err and "-allow-multiple-runs" in done.err
        assert "Call Count" not in rows["long_one"]
    else:
        assert_calls_are_estimated(xprof, done)
        assert rows["tiny"]["Call Count"] is None and "called too often" in done.out


def test_call_counts_are_exact_with_more_runs(xprof):
    done = xprof("-knob", "enable-call-counts=true", "-allow-multiple-runs", build("calls.c"), "200")
    truth, rows = json.loads(done.out.splitlines()[0]), by_function(xprof)
    assert "Call counts are exact" in done.err
    del truth["main"]
    assert {name: rows[name]["Call Count"] for name in truth} == truth


def test_without_breakpoints_there_is_still_a_profile(xprof):
    done = xprof(*restricted("no-perf"), "-knob", "enable-call-counts=true", build("calls.c"), "200")
    assert "Calls are not counted" in done.err and by_function(xprof)["long_one"]["CPU Time"] > 0
