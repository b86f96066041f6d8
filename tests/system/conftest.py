import contextlib
import os
import pathlib
import signal
import tempfile

import pytest

pytest.register_assert_rewrite("harness")

from harness import Xprof  # noqa: E402
from servers import Card, Sshd  # noqa: E402
from stolen_time import pytest_runtest_protocol, pytest_terminal_summary  # noqa: E402, F401


signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would pass on that it is ignored.


def pytest_configure(config):
    config.addinivalue_line("markers", "clock: compares with a real clock, so it may be run again after steal")


@contextlib.contextmanager
def open_directory():
    """Unlike pytest's own, other users can reach it."""
    with tempfile.TemporaryDirectory(prefix="xprof-test-") as name:
        os.chmod(name, 0o755)
        yield pathlib.Path(name)


@pytest.fixture
def xprof():
    with open_directory() as directory:
        yield Xprof(directory)


@pytest.fixture(scope="module")
def module_xprof():
    with open_directory() as directory:
        yield Xprof(directory)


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


@pytest.fixture(scope="session")
def card():
    """CTest boots one card for all the test files; without CTest each run boots its own."""
    with open_directory() as directory:
        shared = os.environ.get("XPROF_TEST_CARD")
        booted = Card(shared or directory)
        yield booted
        if not shared:
            booted.stop()
