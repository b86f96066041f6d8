"""Runs xprof as a user would, and reads what it prints."""
import contextlib
import fcntl
import functools
import hashlib
import json
import math
import os
import pathlib
import platform
import re
import shutil
import subprocess
import time

import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("XPROF_BUILD_DIR", ROOT / "build"))
WORKLOADS = ROOT / "tests/workloads"
HANG_SECONDS = 120
NOBODY = 65534
CROSS = "aarch64-linux-gnu-"

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to change user or mount")
needs_x86_kernel = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 kernels had this fault")


# What xprof said of a crash, its own or the app's, since the running test began. Such a test is never run again.
breakdowns = []


class UnexpectedStatus(Exception):
    """Not an AssertionError, so that it is never taken for a comparison that steal has spoiled."""


@contextlib.contextmanager
def locked(path):
    """Test files run in parallel, and take turns at what they share."""
    with open(path, "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, text=True, **options)
    if done.returncode != 0:
        raise UnexpectedStatus(f"{command} gave {done.returncode}:\n{done.stdout[-3000:]}")
    return done.stdout


def usual_compiler(source):
    return "g++" if str(source).endswith(".cpp") else "gcc"


@functools.cache
def build(source, *flags, compiler=None, cross=False, name=None):
    """Compiles a workload once, and returns its path."""
    path = WORKLOADS / source
    compiler = compiler or (CROSS if cross else "") + usual_compiler(source)
    more_sources = [flag for flag in flags if isinstance(flag, pathlib.Path) and flag.suffix == path.suffix]
    inputs = [path, *more_sources, *sorted(path.parent.rglob("*.h"))]
    key = hashlib.sha256(repr((compiler, flags, [file.read_bytes() for file in inputs])).encode()).hexdigest()
    output = BUILD / "tests/programs" / key[:12] / (name or path.stem)
    output.parent.mkdir(parents=True, exist_ok=True)
    with locked(f"{output.parent}.lock"):
        if not output.exists():
            run(compiler, "-O2", "-g", "-fomit-frame-pointer", "-pthread", path, *flags, "-o", output,
                cwd=output.parent)
    return output


def restricted(rule):
    """Options that run the agent, though not xprof itself, under tests/tools/restrict.c."""
    return ["-ssh-command", f"{build('../tools/restrict.c')} {rule}"]


def descriptor_limit(limit):
    """A wrapper that sets the limit, as N or SOFT:HARD, so that not even root can raise it."""
    without_capability = ["setpriv", "--bounding-set=-sys_resource"] if os.geteuid() == 0 else []
    return [*without_capability, "prlimit", f"--nofile={limit}"]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            raise TimeoutError(f"the condition did not come true in {seconds} s")
        time.sleep(0.02)


def processes_with(word):
    """The ids of the live processes that have the word in their command line."""
    found = []
    for entry in pathlib.Path("/proc").glob("[0-9]*"):
        try:
            if str(word).encode() in (entry / "cmdline").read_bytes():
                found.append(int(entry.name))
        except OSError:
            pass
    return found


def digest_of(directory):
    return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in directory.iterdir()}


def assert_share(name, measured, truth, samples, slack=0.005):
    """Allows 4.5 sigma of sampling noise, so that it fails by chance once in 150,000 times."""
    tolerance = 4.5 * math.sqrt(truth * (1 - truth) / samples) + slack
    assert abs(measured - truth) <= tolerance, f"{name}: {measured:.3f}, truth {truth:.3f} +- {tolerance:.3f}"


def assert_cpu_time(name, measured, truth, interval, stretches=1):
    """For time that a program spent in so many unbroken stretches, by its own CPU clock.

    That clock runs on in the kernel, where a crowded machine keeps a thread for several percent of its time. So it is the truth
    for a function's total time, and not for its self time.

    A timer cuts each stretch at both ends, by under one interval. Beyond that the sampling clock and the program's own differ
    by stolen time, which gets the test run again from 2 % on, and by the time in interrupts, which sampling raises to the
    3 % that docs/performance.md gives for a plain loop."""
    tolerance = 2 * stretches * interval + (0.02 + 0.03) * truth
    assert abs(measured - truth) <= tolerance, f"{name}: {measured:.4f} s, truth {truth:.4f} +- {tolerance:.4f}"


def seconds_by_name(printed):
    return {name: float(seconds) for name, seconds in re.findall(r"^(in_\w+) ([\d.]+)$", printed, re.MULTILINE)}


class Xprof:
    """The command, with a working directory and a home of its own."""

    def __init__(self, directory):
        self.hang_seconds = HANG_SECONDS
        self.dir = directory
        self.command = BUILD / "bin/xprof"
        self.user = {}
        self.env = {**os.environ, "OCL_ICD_VENDORS": "/nonexistent", "HOME": str(directory),
                    "XDG_CACHE_HOME": str(directory / "cache")}
        for name in ("SSH_AUTH_SOCK", "XPROF_SSH_CONFIG", "DEBUGINFOD_URLS"):
            self.env.pop(name, None)

    def install(self):
        """Switches to a private copy of the installation, and returns its libexec directory."""
        for part in ("bin", "libexec"):
            shutil.copytree(BUILD / part, self.dir / "prefix" / part)
        self.command = self.dir / "prefix/bin/xprof"
        return self.dir / "prefix/libexec/xprof"

    def share_cache(self):
        """Fetching a card's kernel symbols and libraries takes longer than most tests of it."""
        self.env["XDG_CACHE_HOME"] = str(BUILD / "tests/card-cache")

    def expect_slow_target_clock(self):
        """The agent sends a heartbeat each second by its own clock. On the card that counts instructions, a second of
        system calls takes more than a minute of a busy host's time. The longest run there takes 70 s on an idle
        2 GHz host and twice that on a busy one, so a hang is told from it only by a longer limit."""
        self.env["XPROF_LINK_TIMEOUT"] = "3600"
        self.hang_seconds = 600

    def become_ordinary_user(self):
        if os.geteuid() == 0:
            self.install()
            os.chown(self.dir, NOBODY, NOBODY)
            self.user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}

    def copy(self, program):
        return pathlib.Path(shutil.copy(program, self.dir))

    def start(self, *words, wrapper=(), **options):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*wrapper, self.command, *map(os.fsencode, words)], cwd=self.dir, env=self.env,
                                start_new_session=True, **self.user, **{**streams, **options})

    @staticmethod
    def finish(process, status=0, data=None, timeout=HANG_SECONDS):
        try:
            process.raw, errors = process.communicate(data, timeout)
        finally:
            process.kill()
        process.out = (process.raw or b"").decode(errors="surrogateescape")
        process.err = (errors or b"").decode(errors="surrogateescape")
        if process.returncode < 0 or "died of signal" in process.err or "result is incomplete" in process.err:
            breakdowns.append(process.err)
        if status is not None and process.returncode != status:
            raise UnexpectedStatus(f"{process.returncode}, not {status}:\n{process.out[-2000:]}{process.err}")
        return process

    def __call__(self, *words, status=0, data=None, **options):
        timeout = options.pop("timeout", self.hang_seconds)
        return self.finish(self.start(*words, **options), status, data, timeout)

    def refuses(self, *words, status, saying, **options):
        """One error, with a remedy, soon, and no result left behind."""
        before = set(self.dir.glob("r[0-9]*"))
        text = self(*words, status=status, timeout=30, **options).err
        assert text.count("xprof: Error: ") == 1 and "xprof: Remedy: " in text, text
        for phrase in [saying] if isinstance(saying, str) else saying:
            assert phrase in text
        assert set(self.dir.glob("r[0-9]*")) == before

    def rows(self, report, *words, **options):
        return json.loads(self("-report", report, "-format", "json", *words, **options).out)["rows"]

    def summary(self, *words, **options):
        return {row["Metric Name"]: row["Metric Value"] for row in self.rows("summary", *words, **options)}

    def stacks(self, *words, **options):
        lines = self("-report", "folded", *words, **options).out.splitlines()
        return Stacks((tuple(line.rpartition(" ")[0].split(";")), int(line.rpartition(" ")[2])) for line in lines)


class Stacks(dict):
    """Weights by stack, root first."""

    def total(self):
        return sum(self.values())

    def under(self, *chain):
        """The weight of the stacks that hold these frames in a row."""
        wanted = ";" + ";".join(chain) + ";"
        return sum(weight for stack, weight in self.items() if wanted in ";" + ";".join(stack) + ";")

    def self_weight(self, function):
        """The weight of the stacks that end in this function."""
        return sum(weight for stack, weight in self.items() if stack[-1] == function)

    def share(self, *chain):
        return self.under(*chain) / self.total()


def check_shares(xprof, printed, *report_options, slack=0.005):
    """Compares the latest result of workloads/shares.c with the truth that it printed."""
    truth = json.loads(printed.splitlines()[0])
    summary = xprof.summary(*report_options)
    stacks = xprof.stacks(*report_options)
    samples = summary["CPU Time"] / summary["Sampling Interval"]
    chains = [("main", "heavy_caller", "shared_leaf"), ("main", "light_caller", "shared_leaf"),
              ("main", "with_inlined"), ("with_inlined", "inlined_part"), ("shared_leaf",)]
    names = ["heavy_caller", "light_caller", "with_inlined", "inlined_part", "shared_leaf"]
    for chain, name in zip(chains, names):
        assert_share(name, stacks.share(*chain), truth[name] / truth["total"], samples, slack)
    assert_cpu_time("total", summary["CPU Time"], truth["total"], summary["Sampling Interval"])
    assert summary["Incomplete Stacks"] <= 0.01 * summary["Sample Count"]
    assert summary["Result State"] == "complete"
    return summary
