import contextlib
import os
import pathlib
import signal
import tempfile

import pytest

pytest.register_assert_rewrite("harness", "machines")

import steal_reruns  # noqa: E402
from harness import Xprof, locked  # noqa: E402
from machines import card_machine, machine  # noqa: E402, F401
from runtimes import runtime  # noqa: E402, F401
from servers import Card, Sshd  # noqa: E402

# The fixtures for the cards, and the variables in which CTest names those that it has booted for all test files.
SHARED_CARDS = {"card": "XPROF_TEST_CARD", "exact_card": "XPROF_TEST_EXACT_CARD", "riscv_card": "XPROF_TEST_RISCV_CARD",
                "x86_card": "XPROF_TEST_X86_CARD"}


signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would pass on that it is ignored.


def pytest_configure(config):
    config.addinivalue_line("markers", "clock: compares with a real clock, so it may be run again after steal")
    config.addinivalue_line("markers", "alone: a test beside which CTest runs no other")
    config.pluginmanager.register(steal_reruns)


def pytest_sessionfinish(session, exitstatus):
    """CTest runs each file without its marked tests, and some files have no others."""
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and session.config.option.markexpr == "not clock and not alone":
        session.exitstatus = pytest.ExitCode.OK


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    """A test has a shared card to itself, since some change it and others look at all that runs there."""
    with contextlib.ExitStack() as locks:
        for fixture, variable in SHARED_CARDS.items():
            if fixture in item.fixturenames and variable in os.environ:
                locks.enter_context(locked(f"{os.environ[variable]}.lock"))
        yield


@contextlib.contextmanager
def open_directory():
    """Unlike pytest's own, other users can reach it."""
    with tempfile.TemporaryDirectory(prefix="xprof-test-") as name:
        os.chmod(name, 0o755)
        yield pathlib.Path(name)


@pytest.fixture
def xprof(request):
    with open_directory() as directory:
        command = Xprof(directory)
        if SHARED_CARDS.keys() & request.fixturenames:
            command.share_cache()
        if {"exact_card", "riscv_card"} & set(request.fixturenames):
            command.expect_slow_target_clock()
        yield command


@pytest.fixture(scope="module")
def module_xprof():
    with open_directory() as directory:
        yield Xprof(directory)


@pytest.fixture
def one_cpu():
    """For a test in which the agent must keep up with the app. A hypervisor can hold up one CPU while another runs on; on a
    single CPU it holds up both alike. This comes before the fixtures that start servers, which inherit it."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    yield
    os.sched_setaffinity(0, allowed)


@pytest.fixture
def start_sshd(xprof):
    servers = []

    def start(*settings, **options):
        servers.append(Sshd(xprof.dir / f"sshd{len(servers)}", *settings, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def sshd(xprof, start_sshd):
    """A server that the default ssh_config knows as `node`."""
    server = start_sshd()
    server.config = xprof.dir / ".ssh/config"
    server.config.parent.mkdir()
    server.config.write_text(server.entry("node"))
    return server


@pytest.fixture(params=["local", "ssh"])
def where(request):
    """The options for each of the two ways to reach an agent."""
    if request.param == "local":
        return []
    request.getfixturevalue("sshd")
    return ["-target", "node"]


def boot_unless_shared(fixture, arch, **environment):
    shared = os.environ.get(SHARED_CARDS[fixture])
    with open_directory() as directory:
        booted = Card(shared or directory, arch, **environment)
        yield booted
        if not shared:
            booted.stop()


@pytest.fixture(scope="session")
def card():
    """Two CPUs in real time. When the host holds the emulator up, the card charges that time to the app but gets no timer
    interrupts, so it is no judge of accuracy."""
    yield from boot_unless_shared("card", "aarch64")


@pytest.fixture(scope="session")
def exact_card():
    """One CPU with SVE, on which an instruction takes one cycle and one nanosecond, whatever the host does."""
    yield from boot_unless_shared("exact_card", "aarch64", XPROF_CARD_CLOCK="instructions")


@pytest.fixture(scope="session")
def riscv_card():
    """Like exact_card, with a RISC-V CPU at half the speed. Most workloads run for a time, and so cost the host half."""
    yield from boot_unless_shared("riscv_card", "riscv64", XPROF_CARD_CLOCK="instructions", XPROF_CARD_INSTRUCTION_NS="2")


@pytest.fixture(scope="session")
def x86_card():
    """One x86-64 CPU in real time. It has no hardware counters."""
    yield from boot_unless_shared("x86_card", "x86_64", XPROF_CARD_CPUS="1")
