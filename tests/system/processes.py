"""Finds a test's own processes, and talks to one on a terminal."""
import os
import pathlib
import pty
import select
import termios
import time


def stat_of(pid):
    """The fields from the state on; none if the process is gone."""
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def is_alive(pid):
    return stat_of(pid)[:1] not in ([], ["Z"])


def is_stopped(pid):
    """By a signal or, if it is traced, by its tracer."""
    return stat_of(pid)[:1] in (["T"], ["t"])


def threads_are_asleep(pid):
    return all(stat_of(task.name)[:1] == ["S"] for task in pathlib.Path(f"/proc/{pid}/task").iterdir())


def threads_are_stopped(pid):
    return all(is_stopped(task.name) for task in pathlib.Path(f"/proc/{pid}/task").iterdir())


def parent_of(pid):
    return int(stat_of(pid)[1])


def name_of(pid):
    return pathlib.Path(f"/proc/{pid}/comm").read_text().strip()


def family_of(pid):
    """The process and its descendants, parents first."""
    family = [pid]
    for member in family:
        for children in pathlib.Path(f"/proc/{member}/task").glob("*/children"):
            family += map(int, children.read_text().split())
    return family


class Terminal:
    """xprof with a controlling terminal, which is also its three streams."""

    def __init__(self, xprof, *words):
        self.ours, self.theirs = pty.openpty()
        self.shown = ""
        self.position = 0
        self.process = xprof.start(*words, wrapper=["sh", "-c", f'exec "$@" <>{os.ttyname(self.theirs)}', "sh"],
                                   stdout=self.theirs, stderr=self.theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.ours)
        os.close(self.theirs)

    def _read(self):
        if not select.select([self.ours], [], [], 0.05)[0]:
            return False
        self.shown += os.read(self.ours, 65536).decode(errors="replace")
        return True

    def expect(self, text, seconds=60):
        """Waits for the text, and returns all that is new up to its end."""
        deadline = time.monotonic() + seconds
        while text not in self.shown[self.position:]:
            has_ended = self.process.poll() is not None
            if not self._read() and (has_ended or time.monotonic() > deadline):
                raise TimeoutError(f"{text!r} did not appear in {self.shown!r}")
        start, self.position = self.position, self.shown.index(text, self.position) + len(text)
        return self.shown[start:self.position]

    def type(self, text):
        os.write(self.ours, text.encode())

    def finish(self, seconds=60):
        """Returns the exit status."""
        deadline = time.monotonic() + seconds
        while self.process.poll() is None:
            self._read()
            if time.monotonic() > deadline:
                raise TimeoutError(f"xprof did not end: {self.shown!r}")
        while self._read():
            pass
        return self.process.returncode

    def echoes(self):
        return bool(termios.tcgetattr(self.theirs)[3] & termios.ECHO)
