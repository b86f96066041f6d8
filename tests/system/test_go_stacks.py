"""Go's stacks are whole on every architecture: at their roots, at any depth, and across its changes of stack."""
import functools
import hashlib
import os

import pytest

from harness import BUILD, WORKLOADS, locked, run
from machines import DRIVERS, Machine, assert_always_under, assert_never_wrong, heaviest, samples_under, whole_share_of_stops

SOURCES = WORKLOADS / "gopher"
ROOT = "^runtime.goexit(.abi0)?"  # The symbols of assembly functions have that ending.
MAIN = f"{ROOT};runtime.main;main.main"
MARKING = f"{ROOT};runtime.gcBgMarkWorker;.*runtime.systemstack.*;runtime.gcDrain"
DESCENT = f"{MAIN};main.deep(;main.descend){{1000}};(main.repeat;)?main.leaf"
CLOCK_READING = f"{MAIN};main.clock;.*main.readClock;.*time.now"
CALL_INTO_C = f"{MAIN};main.cgo;.*runtime.cgocall;.*c_leaf"
CALL_FROM_C = f"{MAIN};main.callback;.*runtime.cgocall;.*c_caller;.*main.calledBack;.*main.leaf"
LEAST_WHOLE_SHARE = 0.75
GO_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "riscv64": "riscv64"}


@functools.cache
def build_gopher(architecture, tool_prefix, with_c, *flags):
    sources = [file.read_bytes() for file in sorted(SOURCES.iterdir())]
    key = hashlib.sha256(repr((architecture, with_c, flags, sources)).encode())
    output = BUILD / "tests/programs" / key.hexdigest()[:12] / "gopher"
    output.parent.mkdir(parents=True, exist_ok=True)
    settings = {"GOCACHE": str(BUILD / "tests/go-cache"), "GO111MODULE": "off", "GOFLAGS": "-buildvcs=false",
                "CGO_ENABLED": "1" if with_c else "0", "GOARCH": GO_ARCHITECTURES[architecture], "CC": f"{tool_prefix}gcc"}
    with locked(f"{output.parent}.lock"):
        if not output.exists():
            run("go", "build", *flags, "-o", output, cwd=SOURCES, env={**os.environ, **settings})
    return output


def profile(machine, *kinds, driver="perf", with_c=False, flags=()):
    machine.profile("-knob", f"driver={driver}", build_gopher(machine.architecture, machine.tool_prefix, with_c, *flags), *kinds)


def assert_mostly_under(machine, driver, frame, pattern):
    """Under perf, a stack that leaves the kernel's copy is cut until its thread is first stopped."""
    stacks = machine.xprof.stacks()
    whole_share = assert_never_wrong(stacks, frame, pattern)
    if driver == "perf" and not machine.card:
        whole_share = whole_share_of_stops(machine.xprof, frame)
    assert whole_share > LEAST_WHOLE_SHARE, heaviest(stacks)


@pytest.mark.parametrize("flags", [(), ("-ldflags=-s -w",)], ids=["whole", "stripped"])
def test_goroutines_end_at_their_root(machine, flags):
    profile(machine, "plain", "goroutine", flags=flags)
    stacks = machine.xprof.stacks()
    assert_always_under(stacks, "main.plain", f"{MAIN};main.plain")
    assert_always_under(stacks, "main.worker", f"{ROOT};(main.goroutine[^;]*;)?main.worker")
    assert_always_under(stacks, "main.leaf", "main.(plain|worker);(main.repeat;)?main.leaf")


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_deep_goroutine(machine, driver):
    profile(machine, "deep", driver=driver)
    assert_mostly_under(machine, driver, "main.leaf", DESCENT)


@pytest.mark.parametrize("driver", DRIVERS)
def test_work_on_the_threads_own_stack_has_its_goroutines_callers(machine, driver):
    profile(machine, "clock", "alone", "collect", driver=driver)
    assert_mostly_under(machine, driver, "time.now", CLOCK_READING)
    assert_mostly_under(machine, driver, "runtime.gcDrain", MARKING)


@pytest.mark.parametrize("driver", DRIVERS)
def test_each_stop_of_the_collectors_threads_gives_a_whole_stack(machine, driver):
    """These threads work in short bursts, so how many stops find them at work is up to the scheduler."""
    profile(machine, "collect", driver=driver)
    stacks = machine.xprof.stacks()
    assert_never_wrong(stacks, "runtime.gcDrain", MARKING)
    samples = samples_under(machine.xprof, "runtime.gcDrain")
    stops = [sample for sample in samples if sample.is_stop or driver == "ptrace"]
    assert stops and all(stop.is_complete for stop in stops), heaviest(stacks)


@pytest.mark.parametrize("driver", DRIVERS)
def test_calls_into_c_and_back(machine, driver):
    # In such a program only a relocation tells where Go's code starts. One is enough: it needs another build of the runtime.
    flags = ["-buildmode=pie", "-ldflags=-extldflags=-fuse-ld=lld"] if driver == "ptrace" and not machine.card else []
    profile(machine, "cgo", "callback", driver=driver, with_c=True, flags=flags)
    assert_mostly_under(machine, driver, "c_leaf", CALL_INTO_C)
    assert_mostly_under(machine, driver, "main.leaf", CALL_FROM_C)


@pytest.mark.clock
@pytest.mark.parametrize("kinds, patterns", [
    pytest.param(["deep"], {"main.leaf": DESCENT}, id="deep"),
    pytest.param(["clock", "alone", "collect"], {"time.now": CLOCK_READING, "runtime.gcDrain": MARKING}, id="own stack"),
    pytest.param(["cgo", "callback"], {"c_leaf": CALL_INTO_C, "main.leaf": CALL_FROM_C}, id="cgo"),
])
def test_most_stacks_are_whole_in_real_time(one_cpu, xprof, kinds, patterns):
    profile(Machine(xprof), *kinds, with_c="cgo" in kinds)
    stacks = xprof.stacks()
    for frame, pattern in patterns.items():
        assert assert_never_wrong(stacks, frame, pattern) > LEAST_WHOLE_SHARE, heaviest(stacks)
