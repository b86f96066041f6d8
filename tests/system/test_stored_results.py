"""Results that earlier builds wrote still report the same values.

Each folder under tests/results/c32439d is a result of that released commit, in format version 1; those under version-2 are in the
next. The text file beside a result holds commands, each followed by what the result's writer printed for it."""
import re
import shlex

import pytest

from harness import ROOT

TRANSCRIPTS = sorted((ROOT / "tests/results").glob("*/*.txt"))


def commands_and_outputs(transcript):
    _, *parts = re.split(r"^\$ xprof (.*)\n", transcript.read_text(), flags=re.MULTILINE)
    return list(zip(parts[0::2], parts[1::2]))


def values_in(report):
    """The report's lines, less the advice on missing symbols, which is only given where they hide much of the time."""
    return [line for line in report.splitlines() if "\tNote\tSymbols are missing" not in line]


@pytest.mark.parametrize("transcript", TRANSCRIPTS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_result_reports_what_its_writer_reported(xprof, transcript):
    steps = commands_and_outputs(transcript)
    assert len(steps) >= 5
    for command, expected in steps:
        printed = xprof(*shlex.split(command), "-r", transcript.with_suffix("")).out
        assert values_in(printed) == values_in(expected), command


def test_each_kind_of_run_is_kept_from_the_first_release():
    kinds = {path.stem for path in TRANSCRIPTS if path.parent.name == "c32439d"}
    assert kinds >= {"hotspots", "threading", "events", "opencl", "mpi"}
