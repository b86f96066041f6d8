"""A pytest plugin for shared virtual machines. While the hypervisor takes the CPUs away, the kernel's clocks disagree with each
other, and a workload's own timing is no truth. A test that fails then is run again; any other failure stands."""
import pathlib
import time

from _pytest.runner import runtestprotocol

MOST_RERUNS = 2
LEAST_SHARE = 0.02
PATIENCE_S = 45

reruns = []


class Meter:
    def __init__(self):
        self.start = self.read()

    @staticmethod
    def read():
        user, nice, system, _, _, irq, softirq, stolen = map(int, pathlib.Path("/proc/stat").read_text().split()[1:9])
        return stolen, user + nice + system + irq + softirq + stolen

    def stolen_share(self):
        stolen, wanted = (now - then for now, then in zip(self.read(), self.start))
        return stolen / max(wanted, 1)


def await_calm():
    """Nothing is stolen from an idle machine, so this spins."""
    for _ in range(PATIENCE_S):
        meter, until = Meter(), time.monotonic() + 1
        while time.monotonic() < until:
            pass
        if meter.stolen_share() < LEAST_SHARE / 2:
            return


def pytest_runtest_protocol(item, nextitem):
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for reruns_left in reversed(range(MOST_RERUNS + 1)):
        meter = Meter()
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        share = meter.stolen_share()
        if not reruns_left or share < LEAST_SHARE or not any(report.failed for report in reports):
            break
        reruns.append(f"RERUN {item.nodeid}: it failed while the hypervisor took {share:.0%} of the CPU time")
        await_calm()
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_terminal_summary(terminalreporter):
    for line in reruns:
        terminalreporter.write_line(line)
