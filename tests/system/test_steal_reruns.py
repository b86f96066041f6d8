"""The suite's own rule: under steal only a failed comparison with a real clock is run again."""
import os
import pathlib
import signal
import subprocess
import sys
import time

import pytest

import hold_ups
from harness import needs_root, wait_until

CONFTEST = """
import contextlib
import itertools
import types
import hold_ups
import steal_reruns

ticks = itertools.count(step=100)

def read_ticks():
    wanted = next(ticks)
    return wanted * {stolen_share}, wanted

hold_ups.Watch = lambda: contextlib.nullcontext(types.SimpleNamespace(longest_s={hold_up_s}))
steal_reruns.read_ticks = read_ticks
steal_reruns.await_calm = lambda: None
pytest_plugins = ["steal_reruns"]
"""

# It fails the first time only.
TEST = """
import pathlib
import pytest
from harness import Xprof, run, wait_until

{mark}
def test_it():
    shell = Xprof(pathlib.Path.cwd())
    shell.command = "sh"
    if not pathlib.Path("ran").exists():
        pathlib.Path("ran").touch()
        {failure}
"""

CLOCK = "@pytest.mark.clock"
CALM = {"stolen_share": 0.01, "hold_up_s": 0.001}
STEAL = {**CALM, "stolen_share": 0.1}
HOLD_UP = {**CALM, "hold_up_s": 0.02}


@pytest.mark.parametrize("mark, failure, conditions, is_rerun", [
    (CLOCK, "assert 1.5 < 1.1", STEAL, True),
    (CLOCK, "assert 1.5 < 1.1", HOLD_UP, True),
    (CLOCK, "assert 1.5 < 1.1", CALM, False),
    ("", "assert 1.5 < 1.1", STEAL, False),
    (CLOCK, "shell('-c', 'exit 2')", STEAL, False),
    (CLOCK, "assert shell('-c', 'kill -SEGV $$', status=None).out", STEAL, False),
    (CLOCK, "assert shell('-c', 'echo The app died of signal 11 >&2').out", STEAL, False),
    (CLOCK, "shell('-c', 'exec sleep 60', timeout=0.01)", STEAL, False),
    (CLOCK, "wait_until(lambda: False, 0)", STEAL, False),
    (CLOCK, "run('false')", STEAL, False),
], ids=["steal", "hold-up", "calm", "no mark", "status", "crash", "app's crash", "hang", "endless wait", "tool"])
def test_what_is_run_again(tmp_path, mark, failure, conditions, is_rerun):
    (tmp_path / "conftest.py").write_text(CONFTEST.format(**conditions))
    (tmp_path / "test_it.py").write_text(TEST.format(mark=mark, failure=failure))
    done = subprocess.run([sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"], cwd=tmp_path, text=True,
                          capture_output=True, env={**os.environ, "PYTHONPATH": str(pathlib.Path(__file__).parent)})
    assert ("RERUN" in done.stdout) == is_rerun
    assert ("1 passed" if is_rerun else "1 failed") in done.stdout


@needs_root
def test_a_hold_up_is_noticed():
    with hold_ups.Watch() as watch:
        watch.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: "T (stopped)" in pathlib.Path(f"/proc/{watch.process.pid}/status").read_text())
        time.sleep(0.1)
        watch.process.send_signal(signal.SIGCONT)
    assert watch.longest_s >= 0.1 - hold_ups.NAP_S
