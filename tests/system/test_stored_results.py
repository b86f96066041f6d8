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


# The advice on missing symbols is only given where they hide much of the time.
VARYING_ROWS = r"^.*\tNote\tSymbols are missing.*\n"
# What later releases work out about the use of time, from the same stored data.
ADDED_ROWS = [r"^2\t(Kernels \(%\)|Transfers Alone \(%\)|Device Idle \(%\)|Device Idle Time)\t.*\n",
              r"^2\tVector (Instruction Set|Register Width)\tunavailable\n",  # These results did not record them.
              r"^2\t(Own Code|Library|Allocation|Lock|OpenMP Waiting|MPI|Page Fault|System Call|Other Kernel) Time\t.*\n",
              r"^1\t(Not Running Time|Cores Used)\t.*\n",
              r"^1\tAdvice\t(The app built kernels|\"?[A-Z][\w ]+: ).*\n",
              r"^0\tHost While Devices Were Idle\t\n(1\t.*\n)*",
              r"^ ?\[Host not running\]\t.*\n",
              r"^\[Unknown\]\t0.0\t0.0\t0\t0.0\t.*\n"]  # The module of that row.


def values_in(report):
    return re.sub(VARYING_ROWS, "", report, flags=re.MULTILINE).splitlines()


def without_additions(report):
    """A later release may add rows, and columns at the end."""
    for pattern in ADDED_ROWS:
        report = re.sub(pattern, "", report, flags=re.MULTILINE)
    rows = [line.split("\t") for line in report.splitlines()]
    added_count = sum(title.startswith("Device Idle Time") for title in rows[0])
    added_count += rows[0][-1] == "CPU Time:Total"
    return "".join("\t".join(row[:len(row) - added_count]) + "\n" for row in rows)


def with_mnemonics_alone(report):
    """Each decoder spells operands in its own way, and LLVM writes Arm's movz as assemblers do."""
    if not report.startswith("Code Location\tAssembly"):
        return report
    return re.sub(r"^(0x\w+\t\w+)[^\t]*", r"\1", report.replace("\tmovz ", "\tmov "), flags=re.MULTILINE)


@pytest.mark.parametrize("transcript", TRANSCRIPTS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_result_reports_what_its_writer_reported(xprof, transcript):
    steps = commands_and_outputs(transcript)
    assert len(steps) >= 5
    for command, expected in steps:
        # The writers showed each sample where it landed, which only a report of lines or instructions can tell.
        raw = ["-skid-correction", "off"] if re.search("source-line|source-object", command) else []
        printed = xprof(*shlex.split(command), *raw, "-r", transcript.with_suffix("")).out
        comparable = with_mnemonics_alone(without_additions(printed))
        assert values_in(comparable) == values_in(with_mnemonics_alone(expected)), command


def test_each_kind_of_run_is_kept_from_the_first_release():
    kinds = {path.stem for path in TRANSCRIPTS if path.parent.name == "c32439d"}
    assert kinds >= {"hotspots", "threading", "events", "opencl", "mpi"}
