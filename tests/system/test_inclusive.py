"""Inclusive time, -filter under= and the source of two results, against the folded stacks of the same run."""
import shutil

import pytest

from harness import WORKLOADS, Xprof, build, run

SOURCE = WORKLOADS / "shares.c"


@pytest.fixture(scope="module")
def shares(tmp_path_factory):
    xprof = Xprof(tmp_path_factory.mktemp("shares"))
    xprof(build("shares.c"), "0.4")
    return xprof


def seconds_under(xprof, *chain):
    return pytest.approx(xprof.stacks().under(*chain) / 1e6, abs=1e-4)


def test_a_function_has_the_time_of_all_that_it_calls(shares):
    totals = {row["Function"]: row["CPU Time:Total"] for row in shares.rows("hotspots", "-sort-desc", "CPU Time:Total")}
    for function in ("main", "heavy_caller", "with_inlined", "inlined_part", "shared_leaf"):
        assert totals[function] == seconds_under(shares, function) and totals[function] > 0


def test_only_those_who_ask_get_rows_without_time_of_their_own(shares):
    assert all(row["CPU Time"] > 0 for row in shares.rows("hotspots"))
    assert "_start" in [row["Function"] for row in shares.rows("hotspots", "-column", "Total")]


def test_the_line_of_a_call_shows_what_it_costs(shares):
    [in_view] = [row for row in shares.rows("hotspots", "-source-object", "function=heavy_caller")
                 if "shared_leaf(" in row["Source"]]
    [in_table] = [row for row in shares.rows("hotspots", "-group-by", "source-line", "-sort-desc", "Total")
                  if (row["Source File"], row["Source Line"]) == (SOURCE.name, in_view["Source Line"])]
    assert in_view["CPU Time:Total"] == in_table["CPU Time:Total"] >= 0.99 * shares.stacks().under("heavy_caller") / 1e6


def test_under_keeps_the_samples_with_a_function_anywhere_in_their_stack(shares):
    whole = shares.stacks()
    assert shares.stacks("-filter", "under=light_caller") == {
        stack: weight for stack, weight in whole.items() if "light_caller" in stack}
    assert shares.stacks("-filter", "under=shared_leaf", "-filter", "under!=light_caller") == {
        stack: weight for stack, weight in whole.items() if "shared_leaf" in stack and "light_caller" not in stack}
    said = shares("-R", "hotspots", "-filter", "under=light_calle").err
    assert "No sample is under light_calle. Did you mean light_caller?" in said


def test_lines_of_two_results_are_matched_across_an_edit(xprof):
    shutil.copy(WORKLOADS / "burn.h", xprof.dir)
    for name, opening in (("before", ""), ("after", "// Two lines\n// more.\n")):
        (xprof.dir / SOURCE.name).write_text(opening + SOURCE.read_text())
        run("gcc", "-O2", "-g", "-pthread", SOURCE.name, "-o", name + ".out", cwd=xprof.dir)
        xprof("-r", name, f"./{name}.out", "0.3")

    view = ["-source-object", "function=with_inlined"]
    [own] = [row for row in xprof.rows("hotspots", "-r", "before", "-r", "after", *view) if "HOT own" in (row["Source"] or "")]
    assert own["Result 2:Source Line"] == own["Result 1:Source Line"] + 2 == own["Source Line"]
    for number, name in ((1, "before"), (2, "after")):
        [alone] = [row for row in xprof.rows("hotspots", "-r", name, *view) if "HOT own" in (row["Source"] or "")]
        assert own[f"Result {number}:CPU Time"] == alone["CPU Time"] > 0
    xprof.refuses("-R", "hotspots", "-r", "before", "-r", "after", *view, "-group-by", "address", status=1, saying="by line")
