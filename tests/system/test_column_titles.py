"""Renaming a column touches one line: each title that the reports print is spelled at most once in the source."""
import json
import re

from harness import ROOT

RESULTS = ROOT / "tests/results/c32439d"
SOURCE_FOLDERS = ("host", "target", "drivers", "gpu")

# Lines that spell the same word as a title, and must stay as they are when the column is renamed.
NOT_TITLES = {
    ("Build", "target/format/labels.h"),  # A purpose, which results store.
    ("PID", "host/cli/options/collections.cpp"),  # What the help calls an option's value.
    ("Total", "host/query/query.h"),  # The root of a tree, like the next.
    ("Total", "host/viewer/web/trees.js"),
}
# Results of version 1 tell the role of a metric only by its name at that time.
NAMES_IN_OLD_RESULTS = "host/load/version_1"


def titles_in(report):
    """The titles of a JSON report and of its tables, and their parts between colons, but for the names of events."""
    tables = [report, *report.get("tables", {}).values()]
    whole = {title for table in tables for title in table["columns"]}
    return whole | {part for title in whole for part in title.split(":") if part[:1].isupper()}


def printed_titles(xprof):
    groupings = set(xprof("-R", "hotspots", "-group-by", "?").out.split()) - {"callstack", "computing-task"}
    commands = [[report, "-r", RESULTS / name] for name in ("events", "itt", "mpi", "opencl", "threading")
                for report in ("summary", "hotspots")]
    one = ["-r", RESULTS / "hotspots"]
    commands += [[report, *one] for report in ("top-down", "callstacks", "gprof-cc", "imbalance", "folded")]
    commands += [["hotspots", "-group-by", grouping, *one] for grouping in groupings]
    commands += [["hotspots", *one, *one],
                 ["hotspots", "-group-by", "callstack", *one],
                 ["hotspots", "-source-object", "function=shared_leaf", "-group-by", "address", *one],
                 ["hotspots", "-group-by", "computing-task", "-r", RESULTS / "opencl"],
                 ["hotspots", "-group-by", "task", "-r", RESULTS / "itt"]]
    return set().union(*(titles_in(json.loads(xprof("-R", *command, "-format", "json").out)) for command in commands))


def string_literals():
    """Yields each literal in the product's C++ and JavaScript, with its file and line."""
    for folder in SOURCE_FOLDERS:
        for path in (ROOT / folder).rglob("*"):
            if path.suffix not in (".h", ".cpp", ".js"):
                continue
            for number, line in enumerate(path.read_text().splitlines(), 1):
                for text in re.findall(r'"((?:[^"\\]|\\.)*)"', line.split("// ")[0]):
                    yield text, str(path.relative_to(ROOT)), number


def test_each_title_stands_on_one_line(xprof):
    titles = printed_titles(xprof)
    places = {}
    for text, path, number in string_literals():
        if text in titles and (text, path) not in NOT_TITLES and not path.startswith(NAMES_IN_OLD_RESULTS):
            places.setdefault(text, set()).add(f"{path}:{number}")

    assert {"CPU Time", "Function", "Module", "Device Time", "Wait Time", "Assembly"} <= places.keys()
    assert {title: lines for title, lines in places.items() if len(lines) > 1} == {}
