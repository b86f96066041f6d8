"""The page in a real browser, and each export through that format's own reader."""
import collections
import json
import re
import shutil
import sqlite3
import subprocess
import xml.dom.minidom

import pytest

from harness import ROOT, WORKLOADS, build, run
from runtimes import opencl_app, use_opencl

HOSTILE = "</script><script>alert(1)</script>"


@pytest.fixture(scope="module")
def xprof(module_xprof):
    xprof = module_xprof
    xprof("-r", "shares", "sh", "-c", f"{build('shares.c')} 0.5; exit 3")
    xprof.copy(build("budget.c", "-g0"))
    run("objcopy", f"--redefine-sym=suspect={HOSTILE}", xprof.dir / "budget")
    xprof("-r", "hostile", "./budget", "0.01", "0.1")
    use_opencl(xprof, "debian-pocl")
    xprof("-r", "kernels", "-collect", "gpu-hotspots", *opencl_app("regions", "200"))
    return xprof


def test_the_page_in_chromium(xprof):
    xprof("-r", "before", build("budget.c"), "0.1", "0.1")
    xprof("-r", "after", build("budget.c"), "0.1", "0.25")
    xprof("-r", "deep", build("abyss.cpp"), "0.3", "10000", "0")
    xprof("-r", "large", "-knob", "sampling-interval=0.1", build("maze.cpp"), "12000")
    xprof("-R", "html", "-r", "before", "-r", "after", "-report-output", "difference.html")
    for name in ("shares", "hostile", "deep", "large", "kernels"):
        xprof("-R", "html", "-r", name, "-report-output", f"{name}.html")
    reports = {"summary": "summary", "top-down": "top-down", "hotspots": "hotspots", "modules": "hotspots -group-by module",
               "lines": "hotspots -source-object function=with_inlined", "range": "hotspots -time-filter 0.12:0.24",
               "large": "hotspots"}
    for name, words in reports.items():
        xprof("-R", *words.split(), "-r", name if name == "large" else "shares", "-format", "json", "-report-output",
              f"{name}.json")
    done = subprocess.run(["node", ROOT / "tests/page/page.test.js"], env={**xprof.env, "XPROF_PAGES": str(xprof.dir)},
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def in_microseconds(weights):
    return {stack: pytest.approx(ns / 1000, abs=1) for stack, ns in weights.items() if ns}


def test_pprof(xprof):
    xprof("-R", "pprof", "-r", "shares", "-report-output", "p.pb.gz")
    read = json.loads(run("node", ROOT / "tests/page/read_pprof.js", xprof.dir / "p.pb.gz"))
    weights = collections.Counter()
    for stack, values in read["samples"]:
        weights[tuple(stack)] += values[0]
    assert read["types"] == [["cpu", "nanoseconds"]] and xprof.stacks("-r", "shares") == in_microseconds(weights)


def test_sqlite(xprof):
    xprof("-R", "sqlite", "-r", "shares", "-report-output", "p.db")
    database = sqlite3.connect(xprof.dir / "p.db")
    assert database.execute("PRAGMA foreign_key_check").fetchall() == []
    paths = database.execute("""
        WITH RECURSIVE up(next, path, weight) AS (
          SELECT stack, '', weight FROM samples UNION ALL
          SELECT parent, ';' || name || path, weight
          FROM up JOIN stacks ON stacks.id = next JOIN functions ON functions.id = function)
        SELECT path, sum(weight) FROM up WHERE next IS NULL GROUP BY path""")
    assert xprof.stacks("-r", "shares") == in_microseconds({tuple(path.split(";")[1:]): ns for path, ns in paths})


def test_the_trace(xprof):
    events = json.loads(xprof("-R", "trace", "-r", "kernels").out)["traceEvents"]
    weights, stacks, clocks = collections.Counter(), collections.defaultdict(list), {}
    for event in (event for event in events if event["ph"] in "BE"):
        stack = stacks[event["tid"]]
        if stack:
            assert event["ts"] >= clocks[event["tid"]]
            weights[tuple(stack)] += round(1000 * (event["ts"] - clocks[event["tid"]]))
        clocks[event["tid"]] = event["ts"]
        if event["ph"] == "B":
            stack.append(event["name"])
        else:
            assert stack.pop() == event["name"]
    assert not any(stacks.values()) and xprof.stacks("-r", "kernels") == in_microseconds(weights)

    device = next(event["pid"] for event in events if event["ph"] == "M" and event["args"]["name"] == "Devices")
    work = [event for event in events if event["ph"] == "X" and event["pid"] == device]
    row = xprof.rows("hotspots", "-r", "kernels", "-group-by", "computing-task")[0]
    seconds = sum(event["dur"] for event in work if event["name"] == "regions") / 1e6
    assert seconds == pytest.approx(row["Computing Task:Total Time"])
    starts = {(event["tid"], event["ts"]): event for event in events if event["ph"] == "X"}
    arrows = [(event["ph"], starts[event["tid"], event["ts"]]["cat"]) for event in events if event["ph"] in "sf"]
    assert arrows == [("s", "Host API Time"), ("f", "Device Time")] * len(work)


def test_the_svg(xprof):
    for results in (["-r", "hostile"], ["-r", "shares", "-r", "hostile"]):
        svg = xml.dom.minidom.parseString(xprof("-R", "flamegraph", *results).out)
        widths = {group.firstChild.firstChild.data.rpartition(" (")[0]: float(group.childNodes[1].getAttribute("width"))
                  for group in svg.getElementsByTagName("g")}
        # Widths are rounded to 0.1 of 1,200, less a gap of 0.5.
        assert widths[HOSTILE] / widths["Total"] == pytest.approx(xprof.stacks("-r", "hostile").share(HOSTILE), abs=0.001)


def test_a_noncharacter_leaves_the_svg_well_formed(xprof):
    run("objcopy", "--redefine-sym=suspect=odd\uffff", build("budget.c", "-g0"), xprof.dir / "odd")
    xprof("-r", "noncharacter", "./odd", "0.01", "0.05")
    svg = xml.dom.minidom.parseString(xprof("-R", "flamegraph", "-r", "noncharacter").out)
    assert any(title.firstChild.data.startswith(r"odd\xef\xbf\xbf (") for title in svg.getElementsByTagName("title"))


def test_an_archive_stands_alone(xprof, tmp_path):
    for name in ("shares.c", "burn.h"):
        shutil.copy(WORKLOADS / name, tmp_path)
    run("gcc", "-O2", "-g", "shares.c", "-o", "app", cwd=tmp_path)
    xprof("-r", "own", "-finalization-mode=deferred", tmp_path / "app", "0.2")
    source = ["-R", "hotspots", "-source-object", "function=with_inlined"]
    before = xprof(*source, "-r", "own").out
    xprof("-archive", "own.xprof", "-r", "own")
    xprof.refuses("-archive", "own.xprof", "-r", "own", status=1, saying="exists")
    for gone in (tmp_path, xprof.dir / "own", xprof.dir / "cache"):
        shutil.rmtree(gone)
    tmp_path.mkdir()
    moved = shutil.move(xprof.dir / "own.xprof", tmp_path)
    assert xprof(*source, "-r", moved).out == before and "HOT own" in before
    run("sqlite3", moved, "-Ax", cwd=tmp_path)
    assert xprof(*source, "-r", tmp_path).out == before
    xprof.refuses("-R", "summary", "-r", WORKLOADS / "shares.c", status=2, saying="no whole xprof archive")


def unpacked(archive):
    """All its bytes, and those of each zstd frame in it."""
    magic = b"\x28\xb5\x2f\xfd"
    members = [data for (data,) in sqlite3.connect(archive).execute("SELECT data FROM sqlar")]
    frames = [magic + part for data in members for part in data.split(magic)[1:]]
    return b"".join(members + [subprocess.run(["zstd", "-dc"], input=frame, capture_output=True).stdout for frame in frames])


def test_no_source(xprof):
    assert "HOT own" in xprof("-R", "html", "-r", "shares").out
    assert not re.search("HOT own|imul", xprof("-R", "html", "-r", "shares", "-no-source").out)
    xprof("-r", "lined", "-knob", "kernel-optimization=off", *opencl_app("regions", "50"))
    for name, secret in (("shares", b"HOT own"), ("lined", b"kernel void regions")):
        xprof("-archive", f"{name}.xprof", "-r", name, "-no-source")
        assert xprof.stacks("-r", f"{name}.xprof") == xprof.stacks("-r", name)
        xprof("-archive", f"{name}-whole.xprof", "-r", name)
        assert secret in unpacked(xprof.dir / f"{name}-whole.xprof") and secret not in unpacked(xprof.dir / f"{name}.xprof")
