#!/usr/bin/python3
"""Whether a change has cost speed: this build over another, in interleaved pairs. Below 1 is faster.

    tests/bench/before_after.py OTHER_BUILD [--pairs N] [PART...]

Both trees must have been built with the tests. Run it on an idle machine.
"""
import argparse
import pathlib
import shutil
import statistics
import subprocess
import sys
import tempfile

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "system"))

from harness import BUILD, Xprof, build, run  # noqa: E402
from pairs import profiled, report  # noqa: E402
from peers import PROGRAMS, measured, program  # noqa: E402
from runtimes import opencl_app, opencl_environment  # noqa: E402


def compare(title, sides, pairs, measure):
    """`measure` gives a cost for each name. The two builds take turns to go first, after a run each that warms their caches."""
    for side in sides:
        measure(side)
    runs = []
    for pair in range(pairs):
        order = sides if pair % 2 == 0 else reversed(sides)
        costs = {side: measure(side) for side in order}
        runs.append([costs[side] for side in sides])
    for name in runs[0][0]:
        before, after = (statistics.median(costs[name] for costs in side_runs) for side_runs in zip(*runs))
        report(f"{title}, {name} ({before:.4g}, then {after:.4g})", [new[name] / old[name] for old, new in runs])


def replay(side, name, samples, ranks, app):
    shutil.rmtree(side.dir / name, ignore_errors=True)
    threads = 244 if ranks == 1 else 1
    return float(run(side.build / "tests/replay", name, samples, threads, ranks, *app, cwd=side.dir, stderr=subprocess.DEVNULL))


def overhead(sides, pairs):
    def cost_of(side, app, *options):
        timing = profiled(side, app, *options)
        return {"CPU s of app and agent": timing.cpu + timing.parent_cpu, "CPU s of the agent": timing.parent_cpu}

    for name in PROGRAMS:
        app = program(sides[0], name, 1.5)
        compare(name, sides, pairs, lambda side: cost_of(side, app))
    app = [build("crowd.c"), "64", "100"]
    compare("ptrace, 64 threads", sides, pairs, lambda side: cost_of(side, app, "-knob", "driver=ptrace"))


def recorder(sides, pairs):
    for name in ("shallow", "wide", "python3"):
        app = program(sides[0], name, 0.5)
        compare(f"replay of {name}", sides, pairs, lambda side: {"microseconds": replay(side, "replayed", 200000, 1, app)})


def reports(sides, pairs):
    def cost_of(side, *words):
        seconds, mebibytes = measured(side, side.command, *words)
        return {"s": seconds, "MiB": mebibytes}

    compare("ls to its summary", sides, 5 * pairs, lambda side: cost_of(side, "--", "ls"))
    app = program(sides[0], "python3", 3)
    for name, samples, ranks in [("samples", 2 * 10 ** 6, 1), ("ranks", 3000, 200)]:
        # Both read the same result, which the older build writes.
        result = sides[0].dir / name
        replay(sides[0], name, samples, ranks, app)
        sides[0]("-finalize", "-r", result)
        for kind in (["top-down", "-format", "csv"], ["hotspots"], ["html"]):
            words = ["-R", *kind, "-r", result, "-report-output", "report"]
            compare(f"{kind[0]} of many {name}", sides, pairs, lambda side: cost_of(side, *words))


def tracing(sides, pairs):
    app = ["taskset", "-c", "0", *opencl_app("many", "100000")]
    for side in sides:
        side.env.update(opencl_environment("debian-pocl"))
    for stacks in ("false", "true"):
        options = ["-collect", "gpu-hotspots", "-knob", f"enable-tasks-stack-collection={stacks}"]
        compare(f"100,000 launches, stacks {stacks}", sides, pairs, lambda side: {"CPU s": profiled(side, app, *options).cpu})


def side_for(tree, directory):
    side = Xprof(pathlib.Path(directory))
    side.build = tree.resolve()
    side.command = side.build / "bin/xprof"
    return side


def main():
    parts = {part.__name__: part for part in (overhead, recorder, reports, tracing)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("other_build", type=pathlib.Path)
    parser.add_argument("--pairs", type=int, default=9)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    options = parser.parse_intermixed_args()
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as before, tempfile.TemporaryDirectory() as after:
            parts[name]([side_for(options.other_build, before), side_for(BUILD, after)], options.pairs)


if __name__ == "__main__":
    main()
