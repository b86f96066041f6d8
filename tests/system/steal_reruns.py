"""A pytest plugin for shared virtual machines.

While the hypervisor takes the CPUs away, the kernel's clocks disagree with each other, and a workload's own timing is no truth.
A test with the `clock` mark whose comparison fails then is run again. Any other failure stands: one of an unmarked test, a
crash, a hang, an unexpected exit status, and a failure in a fixture."""
import pathlib
import time

import pytest
from _pytest.runner import runtestprotocol

import harness
import hold_ups

MOST_RERUNS = 2
LEAST_SHARE = 0.02
# A single hold-up this long is 2 % of a quarter of a second, however little it is of the whole test.
LEAST_HOLD_UP_S = 0.005
PATIENCE_S = 45

reruns = []


def read_ticks():
    """The ticks that were stolen, and those in which this machine wanted a CPU."""
    user, nice, system, _, _, irq, softirq, stolen = map(int, pathlib.Path("/proc/stat").read_text().split()[1:9])
    return stolen, user + nice + system + irq + softirq + stolen


class Meter:
    def __init__(self):
        self.start = read_ticks()

    def stolen_share(self):
        stolen, wanted = (now - then for now, then in zip(read_ticks(), self.start))
        return stolen / max(wanted, 1)


def await_calm():
    """Nothing is stolen from an idle machine, so this spins."""
    for _ in range(PATIENCE_S):
        meter, until = Meter(), time.monotonic() + 1
        while time.monotonic() < until:
            pass
        if meter.stolen_share() < LEAST_SHARE / 2:
            return


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call):
    report = (yield).get_result()
    # The harness raises other types for statuses and time limits, so an AssertionError is the test's own comparison.
    report.is_failed_comparison = call.when == "call" and call.excinfo is not None and call.excinfo.type is AssertionError


def describe_disturbance(stolen_share, longest_hold_up_s):
    """None if the machine was calm."""
    if stolen_share >= LEAST_SHARE:
        return f"the hypervisor took {stolen_share:.0%} of the CPU time"
    if longest_hold_up_s >= LEAST_HOLD_UP_S:
        return f"a CPU was held up for {longest_hold_up_s * 1000:.0f} ms or more"
    return None


def may_be_run_again(reports):
    failures = [report for report in reports if report.failed]
    only_comparisons_failed = bool(failures) and all(report.is_failed_comparison for report in failures)
    return only_comparisons_failed and not harness.breakdowns


def pytest_runtest_protocol(item, nextitem):
    if item.get_closest_marker("clock") is None:
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for reruns_left in reversed(range(MOST_RERUNS + 1)):
        harness.breakdowns.clear()
        meter = Meter()
        with hold_ups.Watch() as watch:
            reports = runtestprotocol(item, log=False, nextitem=nextitem)
        disturbance = describe_disturbance(meter.stolen_share(), watch.longest_s)
        if not reruns_left or not disturbance or not may_be_run_again(reports):
            break
        reruns.append(f"RERUN {item.nodeid}: it failed while {disturbance}")
        await_calm()
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_terminal_summary(terminalreporter):
    for line in reruns:
        terminalreporter.write_line(line)
