"""The layouts that scripts parse."""
import csv
import io
import json
import os
import random
import re
import shutil

import pytest

from harness import ROOT, WORKLOADS, build, run

LAST_FOUR = ["Module", "Function (Full)", "Source File", "Start Address"]


@pytest.fixture(scope="module")
def xprof(module_xprof):
    module_xprof("--", build("shares.c"), "0.6")
    return module_xprof


def test_hotspots_as_text(xprof):
    header, rule, first = xprof("-report", "hotspots").out.splitlines()[:3]
    assert re.split(r"  +", header.strip()) == ["Function", "CPU Time", *LAST_FOUR, "CPU Time:Total"]
    assert set(rule) == {"-", " "} and len(header) == len(rule) == len(first)
    address = int(re.search(r"(\w+) T shared_leaf", run("nm", build("shares.c")))[1], 16)
    assert re.fullmatch(rf"shared_leaf +\d\.\d{{3}}s  shares +shared_leaf +shares\.c +{address:#x} +\d\.\d{{3}}s", first)


@pytest.mark.parametrize("report", ["hotspots", "top-down"])
def test_csv_and_json_hold_the_same(xprof, report):
    table = list(csv.DictReader(io.StringIO(xprof("-R", report, "-format=csv").out), delimiter="\t"))
    rows = xprof.rows(report)
    assert len(table) == len(rows) > 4
    for line, row in zip(table, rows):
        indent = " " * row.pop("Depth", 0)
        for column, (name, value) in enumerate(row.items()):
            if isinstance(value, str):
                assert line[name] == (indent if column == 0 else "") + value
            else:
                assert re.fullmatch(r"0\.0|\d+\.\d{6}", line[name]) and float(line[name]) == pytest.approx(value, abs=1e-6)


def test_every_report_adds_up_to_the_summary(xprof):
    total = xprof.summary()["CPU Time"]
    for grouping in set(xprof("-R", "hotspots", "-group-by=?").out.split()) - {"computing-task", "callstack"}:
        assert sum(row["CPU Time"] for row in xprof.rows("hotspots", "-group-by", grouping)) == pytest.approx(total)
    tree = xprof.rows("top-down")
    assert sum(row["CPU Time:Self"] for row in tree) == pytest.approx(total)
    assert (tree[0]["Function Stack"], tree[0]["CPU Time:Total"], tree[0]["Depth"]) == ("Total", 100, 0)
    assert xprof.stacks().total() == round(total * 1e6)


def test_the_summary_as_csv(xprof):
    lines = xprof("-R", "summary", "-format", "csv", "-csv-delimiter", "comma").out.splitlines()
    assert lines[0] == "Hierarchy Level,Metric Name,Metric Value"
    assert re.fullmatch(r"0,Elapsed Time,\d\.\d{6}", lines[1]) and re.fullmatch(r"1,CPU Time,\d\.\d{6}", lines[2])
    assert {"1,Result State,complete", "1,Application Exit Code,0", "1,Collector Type,perf_event"} <= set(lines)


def test_lines_source_and_assembly(xprof):
    source = (WORKLOADS / "shares.c").read_text().splitlines()
    hot = [number + 1 for number, line in enumerate(source) if "// HOT" in line]
    by_line = xprof.rows("hotspots", "-group-by", "source-line")
    assert {("shares.c", line) for line in hot} <= {(row["Source File"], row["Source Line"]) for row in by_line[:3]}
    annotated = xprof.rows("hotspots", "-source-object", "function=with_inlined")
    hottest = max(annotated, key=lambda row: row["CPU Time"])
    assert (hottest["Source Line"], hottest["Source"]) == (hot[1], source[hot[1] - 1])
    assembly = xprof.rows("hotspots", "-source-object", "function=shared_leaf", "-group-by", "address")
    listing = run("objdump", "-d", "--no-show-raw-insn", "--disassemble=shared_leaf", build("shares.c"))
    assert [row["Code Location"] for row in assembly] == ["0x" + at for at in re.findall(r"^ +(\w+):", listing, re.M)]
    assert any("mul" in row["Assembly"] for row in assembly)


def test_inlined_frames_can_be_folded_away(xprof):
    assert xprof.stacks().under("with_inlined", "inlined_part") > 0
    assert xprof.stacks("-inline-mode=off").under("inlined_part") == 0


def test_output_files_and_failed_writes(xprof):
    xprof("-R", "hotspots", "-limit", "2", "-report-output", "top.txt")
    assert len((xprof.dir / "top.txt").read_text().splitlines()) == 4
    xprof.refuses("-R", "hotspots", "-report-output", "/dev/full", status=2, saying="No space left")
    read_end, write_end = os.pipe()
    os.close(read_end)
    assert "Error" not in xprof("-R", "top-down", stdout=write_end).err


def test_names_from_the_target_stay_text(xprof):
    name = b'=a,"b"\x1b[2J\n\xff'
    app = os.path.join(bytes(xprof.dir), name)
    shutil.copy(build("shares.c"), app)
    assert "\x1b" not in xprof("-r", "odd/r", "--", app, "0.1").err
    for report in ("summary", "hotspots", "top-down", "folded"):
        for form in ("text", "csv", "json"):
            assert b"\x1b" not in xprof("-R", report, "-r", "odd/r", "-format", form, "-group-by", "module").raw
    text = xprof("-R", "hotspots", "-r", "odd/r", "-group-by", "module", "-format=csv", "-csv-delimiter=,").out
    assert list(csv.reader(io.StringIO(text)))[1][0] == "'=a,\"b\"\\x1b[2J\n\udcff"
    assert xprof.rows("hotspots", "-r", "odd/r", "-group-by", "module")[0]["Module"] == '=a,"b"\x1b[2J\n\\xff'


def test_a_damaged_result_is_reported_as_such(xprof):
    random.seed(3)
    copy = shutil.copytree(xprof.dir / "r000hs", xprof.dir / "damaged/r")
    for file in sorted(copy.glob("*.xps")):
        whole = file.read_bytes()
        for _ in range(8):
            at = random.randrange(1, len(whole))
            file.write_bytes(random.choice([whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:]]))
            assert re.search("incomplete|damaged", xprof("-R", "top-down", "-r", copy, status=2).err)
        file.write_bytes(whole)


@pytest.mark.parametrize("stored", sorted((ROOT / "tests/results").glob("format-*")), ids=lambda path: path.name)
def test_results_of_every_released_format_open(xprof, stored):
    expected = json.loads((stored / "expected.json").read_text())
    summary = xprof.summary("-r", stored)
    assert {name: summary[name] for name in expected["summary"]} == expected["summary"]
    assert {row["Function"]: row["CPU Time"] for row in xprof.rows("hotspots", "-r", stored)} == expected["hotspots"]
    assert "SPIN" in xprof("-R", "hotspots", "-r", stored, "-source-object", "function=shared_leaf").out


def test_help_and_version(xprof):
    assert re.fullmatch(r"xprof \d+\.\d+\.\d+ \(build \d+\)\n", xprof("--version").out)
    assert "-target HOST" in xprof("-help").out
    assert "sampling-interval" in xprof("-help", "collect", "hotspots").out
    assert "source-line" in xprof("-h", "report", "hotspots").out


def test_huge_names_are_cut_and_stay_distinct(xprof):
    xprof("-r", "long/r", build("nested_templates.cpp", "-g0"))
    names = [row["Function"] for row in xprof.rows("hotspots", "-r", "long/r") if row["Function"].startswith("evaluate")]
    assert len(set(names)) == 2 and all(re.fullmatch(r"evaluate<\.\.\.>#[0-9a-f]{12}", name) for name in names)
    assert all(xprof.stacks("-r", "long/r").under("main", name) for name in names)


def test_hw_events_are_sorted_by_the_event_that_they_show(xprof):
    xprof("-r", "faults/r", "-collect-with", "runsa", "-knob", "event-config=page-faults:sa=1", build("shares.c"), "0.1")
    counts = [row["Hardware Event Count:page-faults"] for row in xprof.rows("hw-events", "-r", "faults/r")]
    assert counts == sorted(counts, reverse=True) and counts[0] > 0
