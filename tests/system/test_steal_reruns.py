"""The suite's own rule: under steal only a failed comparison with a real clock is run again."""
import os
import pathlib
import subprocess
import sys

import pytest

CONFTEST = """
import itertools
import steal_reruns

ticks = itertools.count(step=100)

def read_ticks():
    wanted = next(ticks)
    return wanted * {stolen_share}, wanted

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


@pytest.mark.parametrize("mark, failure, stolen_share, is_rerun", [
    (CLOCK, "assert 1.5 < 1.1", 0.1, True),
    (CLOCK, "assert 1.5 < 1.1", 0.01, False),
    ("", "assert 1.5 < 1.1", 0.1, False),
    (CLOCK, "shell('-c', 'exit 2')", 0.1, False),
    (CLOCK, "assert shell('-c', 'kill -SEGV $$', status=None).out", 0.1, False),
    (CLOCK, "assert shell('-c', 'echo The app died of signal 11 >&2').out", 0.1, False),
    (CLOCK, "shell('-c', 'exec sleep 60', timeout=0.01)", 0.1, False),
    (CLOCK, "wait_until(lambda: False, 0)", 0.1, False),
    (CLOCK, "run('false')", 0.1, False),
], ids=["comparison", "no steal", "no mark", "status", "crash", "app's crash", "hang", "endless wait", "tool"])
def test_what_is_run_again(tmp_path, mark, failure, stolen_share, is_rerun):
    (tmp_path / "conftest.py").write_text(CONFTEST.format(stolen_share=stolen_share))
    (tmp_path / "test_it.py").write_text(TEST.format(mark=mark, failure=failure))
    done = subprocess.run([sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"], cwd=tmp_path, text=True,
                          capture_output=True, env={**os.environ, "PYTHONPATH": str(pathlib.Path(__file__).parent)})
    assert ("RERUN" in done.stdout) == is_rerun
    assert ("1 passed" if is_rerun else "1 failed") in done.stdout
