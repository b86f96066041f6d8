"""One result of several, with -merge."""
import collections
import json
import os
import shutil

import pytest

from harness import ROOT, build, digest_of, run

STORED = ROOT / "tests/results"


@pytest.fixture(scope="module")
def taken(module_xprof):
    """Two runs of one build, which spend their time in different functions. The second is deferred."""
    module_xprof("-r", "first", build("budget.c"), "0.1", "0")
    module_xprof("-r", "second", "-finalization-mode=deferred", build("budget.c"), "0", "0.1")
    return module_xprof.dir


@pytest.fixture
def xprof(xprof, taken):
    for name in ("first", "second", "cache"):
        shutil.copytree(taken / name, xprof.dir / name)
    return xprof


def merge_words(output, *inputs):
    return ["-merge", *(word for name in inputs for word in ("-r", name)), "-report-output", output]


def sum_of_stacks(xprof, *results, mode="all", skid="on", status=0):
    total = collections.Counter()
    for result in results:
        total.update(xprof.stacks("-r", result, "-call-stack-mode", mode, "-skid-correction", skid, status=status))
    return total


def test_a_merge_is_the_sum_of_its_inputs_in_order_and_leaves_them_alone(xprof):
    xprof.become_ordinary_user()
    if xprof.user:
        run("chown", "-R", xprof.user["user"], xprof.dir / "cache")
    run("chmod", "-R", "a+rX,a-w", "first", "second", cwd=xprof.dir)
    before = [digest_of(xprof.dir / name) for name in ("first", "second")]
    done = xprof(*merge_words("new/both", "second", "first"))
    assert "Top Hotspots" in done.out and "between the merged results" in done.out
    assert [digest_of(xprof.dir / name) for name in ("first", "second")] == before
    assert sum_of_stacks(xprof, "new/both") == sum_of_stacks(xprof, "first", "second")

    # The first run ended before the second began, whatever the order of the options.
    first_end = xprof.summary("-r", "first")["Elapsed Time"] + 0.001
    early, late = (xprof.stacks("-r", "new/both", "-time-filter", span) for span in (f":{first_end}", f"{first_end}:"))
    assert early == xprof.stacks("-r", "first") and late == xprof.stacks("-r", "second")
    by_result = xprof.rows("hotspots", "-r", "new/both", "-group-by", "result")
    assert {row["Result"]: row["CPU Time"] for row in by_result} == {
        name: pytest.approx(xprof.summary("-r", name)["CPU Time"]) for name in ("first", "second")}
    run("chmod", "-R", "u+w", "first", "second", cwd=xprof.dir)


def test_names_and_lines_survive_without_the_binary(xprof):
    app = xprof.copy(build("budget.c", "-O1"))
    xprof("-r", "steady", app, "0.05", "0")
    xprof("-r", "suspect", app, "0", "0.05")
    xprof("-archive", "suspect.xprof", "-r", "suspect")
    app.unlink()
    shutil.rmtree(xprof.dir / "cache")

    xprof(*merge_words("both", "steady", "suspect.xprof"))
    assert sum_of_stacks(xprof, "both") == sum_of_stacks(xprof, "steady", "suspect")
    for name in ("steady", "suspect"):
        options = ["-source-object", f"function={name}", "-group-by", "address", "-column", "Assembly,Source"]
        assert xprof.rows("hotspots", "-r", "both", *options) == xprof.rows("hotspots", "-r", name, *options) != []


def test_results_of_each_format_and_of_several_streams(xprof):
    inputs = [STORED / "c32439d/mpi", STORED / "c32439d/threading", STORED / "version-2/itt", "first"]
    xprof(*merge_words("three", *inputs[:3]))
    xprof(*merge_words("all", "three", "first"))
    # This machine may have better names for the C library than the stored results, and knows where its samples skid from.
    alike = {"mode": "user-only", "skid": "off"}
    assert sum_of_stacks(xprof, "all", **alike) == sum_of_stacks(xprof, *inputs, **alike)
    waits = ["-metric", "Wait Time", "-call-stack-mode", "user-only"]
    assert xprof.stacks("-r", "all", *waits) == xprof.stacks("-r", inputs[1], *waits)
    assert xprof.summary("-r", "all")["Rank Count"] == xprof.summary("-r", inputs[0])["Rank Count"]
    origins = json.loads((xprof.dir / "all/result.json").read_text())["origins"]
    assert [origin["name"] for origin in origins] == [str(name) for name in inputs]


def test_what_an_input_lacks_makes_the_merge_incomplete(xprof):
    shutil.copytree(STORED / "c32439d/mpi", xprof.dir / "job")
    (xprof.dir / "job/stream-1.xps").unlink()
    assert "ranks of job wrote nothing" in xprof(*merge_words("lacking", "first", "job"), status=2).err
    assert xprof.summary("-r", "lacking", status=2)["Result State"] == "incomplete"

    stream = xprof.dir / "second/stream-0.xps"
    os.truncate(stream, stream.stat().st_size - 1)
    assert "incomplete" in xprof(*merge_words("cut", "first", "second"), status=2).err
    assert sum_of_stacks(xprof, "cut", status=2) == sum_of_stacks(xprof, "first", "second", status=None)


def test_a_refused_merge_touches_nothing(xprof):
    shutil.copytree(xprof.dir / "first", xprof.dir / "copy")
    (xprof.dir / "link").symlink_to("first")
    xprof("-archive", "first.xprof", "-r", "first", "-no-source")
    xprof("-collect", "performance-snapshot", "-r", "counts", "true")
    xprof(*merge_words("both", "first", "second"))
    before = sorted(xprof.dir.iterdir()), digest_of(xprof.dir / "first"), digest_of(xprof.dir / "both")

    for twin in ("first", "link/", "copy", "first.xprof", "both"):
        xprof.refuses(*merge_words("new", "first", twin), status=1, saying=f"first and {twin} hold the same run")
    for output in ("first", "first/inside", "link/deep/inside", "second/../first/r@@@"):
        xprof.refuses(*merge_words(output, "first", "second"), status=1, saying="would change the input first")
    for output in ("both", "first.xprof"):
        xprof.refuses(*merge_words(output, "first", "second"), status=1, saying="already holds something")
    xprof.refuses(*merge_words("new", "first", "counts"), status=1, saying="counts only its total")
    xprof.refuses(*merge_words("new", "first", "absent"), status=2, saying="does not exist")
    xprof.refuses(*merge_words("new", "first"), status=1, saying="at least two")
    xprof.refuses("-merge", "-r", "first", "-r", "second", status=1, saying="-report-output")
    xprof.refuses(*merge_words("new/deep", "first", "second"), wrapper=["prlimit", "--fsize=512"], status=2,
                  saying="cannot write")
    assert (sorted(xprof.dir.iterdir()), digest_of(xprof.dir / "first"), digest_of(xprof.dir / "both")) == before
