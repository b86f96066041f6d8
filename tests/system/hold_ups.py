"""Notices when a hypervisor holds up a CPU without reporting that as steal.

Such a CPU gets no timer interrupts, and so no samples, while the clock of the thread on it runs on. A real-time thread on each
CPU takes short naps, and only a late interrupt can make it oversleep by much. The threads have a process of their own, so that
they never wait for the test's interpreter."""
import concurrent.futures
import os
import subprocess
import sys
import threading
import time

NAP_S = 0.005


class Watch:
    """Afterwards `longest_s` is the most that a nap was overslept. It is 0 for a user without real-time priorities."""

    def __enter__(self):
        command = [sys.executable, "-B", __file__]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.process.stdout.readline()
        return self

    def __exit__(self, *_):
        printed, _ = self.process.communicate()
        self.longest_s = float(printed)


def longest_oversleep_s(cpu, started, ended):
    os.sched_setaffinity(0, {cpu})
    longest_s = 0.0
    last_wake = time.monotonic()
    started.wait()
    while True:
        has_ended = ended.wait(NAP_S)
        wake = time.monotonic()
        longest_s = max(longest_s, wake - last_wake - NAP_S)
        last_wake = wake
        if has_ended:
            return longest_s


def watch_until_input_ends():
    """Prints a line once it watches, and then the figure."""
    cpus = os.sched_getaffinity(0)
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(os.sched_get_priority_max(os.SCHED_FIFO)))
    except PermissionError:
        cpus = set()  # An ordinary thread also oversleeps on a CPU that is merely busy.
    started = threading.Barrier(len(cpus) + 1)
    ended = threading.Event()
    with concurrent.futures.ThreadPoolExecutor(started.parties) as pool:
        watchers = [pool.submit(longest_oversleep_s, cpu, started, ended) for cpu in cpus]
        started.wait()
        print("watching", flush=True)
        sys.stdin.read()
        ended.set()
    print(max((watcher.result() for watcher in watchers), default=0))


if __name__ == "__main__":
    watch_until_input_ends()
