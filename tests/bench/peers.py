#!/usr/bin/python3
"""xprof beside perf and samply, interleaved in one run. docs/performance.md explains each figure.

    tests/bench/peers.py [--pairs N] [--seconds S] [--minutes M] [--programs A,B] [PART...]

Needs the tree that tests/run builds, perf, and samply in PATH. Run it on an idle machine.
"""
import argparse
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
import time

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "system"))

from harness import BUILD, ROOT, WORKLOADS, Xprof, build, run  # noqa: E402
from pairs import profiled, report, timed  # noqa: E402

PERF = ["perf", "record", "-q", "--no-bpf-event", "-B", "-N", "-e", "cpu-clock", "-o", "perf.data"]
PERF_PATIENCE_S = 90
PYTHON = """import ast, itertools, pathlib, sys
for path in itertools.islice(itertools.cycle(sorted(pathlib.Path(ast.__file__).parent.glob("*.py"))), int(sys.argv[1])):
    compile(ast.unparse(ast.parse(path.read_bytes())), path, "exec")"""
COMPILE = 'for _ in $(seq "$0"); do g++ -O2 -S "$1" -o /dev/null; done'
# Each with an amount of work to calibrate by.
PROGRAMS = {
    "shallow": (2000, lambda work: [build("crowd.c"), "1", str(work)]),
    "wide": (4000, lambda work: [build("maze.cpp"), str(work)]),
    "deep": (1, lambda work: [build("abyss.cpp", "-DFIXED_WORK", "-DFRAME=192"), str(work), "1000", "0"]),
    "cc1plus": (1, lambda work: ["sh", "-c", COMPILE, str(work), WORKLOADS / "heavy.cpp"]),
    "python3": (20, lambda work: ["/usr/bin/python3", "-c", PYTHON, str(work)])}


def program(xprof, name, seconds):
    work, command = PROGRAMS[name]
    return command(max(1, round(work * seconds / timed(xprof, command(work)).cpu)))


def measured(xprof, *command, patience=None):
    """Seconds and peak MiB. Memory is capped, so that a peer cannot take the machine down."""
    limits = ["prlimit", "--as=12000000000", *(["timeout", "-s", "KILL", str(patience)] if patience else [])]
    start = time.monotonic()
    process = subprocess.Popen([*limits, *command], cwd=xprof.dir, env=xprof.env, stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0 or patience, command
    if process.returncode != 0:
        print(f"  {command[0]} ran out of time or memory, so the next ratio is a lower bound")
    return time.monotonic() - start, usage.ru_maxrss / 1024


def overhead(xprof, options):
    for name in options.programs:
        app = program(xprof, name, options.seconds)
        ours, app_alone, per_sample, theirs = [], [], [], []
        for pair in range(options.pairs):
            bare, sampled = timed(xprof, app), profiled(xprof, app)
            summary = xprof.summary()
            ours.append((sampled.cpu + sampled.parent_cpu) / bare.cpu)
            app_alone.append(sampled.cpu / bare.cpu)
            per_sample.append(1e6 * sampled.parent_cpu / summary["Sample Count"])
            if pair % 5 == 0:
                peer = timed(xprof, app, [*PERF, "-F", "1000", "--call-graph", "dwarf", "--"])
                theirs.append((peer.cpu + peer.parent_cpu) / bare.cpu)
        report(f"{name}: CPU of app and agent / bare", ours)
        report(f"{name}: CPU of the app alone / bare", app_alone)
        report(f"{name}: CPU of app and perf / bare", theirs)
        report(f"{name}: agent's microseconds a sample", per_sample, 1)
        report(f"{name}: complete stacks, % of CPU time", [100 - 100 * xprof.stacks().share("[Skipped stack frame(s)]")], 2)


def loss(xprof, options):
    app = ["sh", "-c", 'for _ in $(seq "$(nproc)"); do "$@" & done; wait', "sh", *program(xprof, "wide", 3)]
    ours, theirs = [], []
    for _ in range(5):
        profiled(xprof, app, "-knob", "sampling-interval=0.1")
        timed(xprof, app, [*PERF, "-F", "10000", "--call-graph", "dwarf,32000", "--"])
        for shares, summary in ((ours, xprof.summary()), (theirs, xprof("-import", "perf.data") and xprof.summary())):
            shares.append(100 * summary["Lost Samples"] / (summary["Lost Samples"] + summary["Sample Count"]))
    report("lost at 10 kHz with every core busy, %: xprof", ours)
    report("lost at 10 kHz with every core busy, %: perf", theirs)


def size(xprof, options):
    """Growth is the difference between a short and a long run."""
    for name in options.programs:
        points = []
        for seconds in (options.seconds / 2, options.seconds * 1.5):
            app = program(xprof, name, seconds)
            profiled(xprof, app)
            summary = xprof.summary()
            timed(xprof, app, [*PERF, "-F", "1000", "--call-graph", "dwarf,32000", "--"])
            measured(xprof, shutil.which("samply"), "import", "--save-only", "-o", "samply.json.gz", "perf.data")
            count = len(run("perf", "script", "-G", "-F", "tid", cwd=xprof.dir).split())
            stream = max(xprof.dir.glob("r*hs/stream-0.xps")).stat().st_size
            points.append((summary["Result Size"], stream, summary["Sample Count"],
                           (xprof.dir / "samply.json.gz").stat().st_size, count))
        whole, stream, our_count, theirs, their_count = (long - short for short, long in zip(*points))
        print(f"{name}: bytes a sample: xprof's stream {stream / our_count:.1f}, with symbols, code and source "
              f"{whole / our_count:.1f}; samply {theirs / their_count:.1f}", flush=True)


def latency(xprof, options):
    for name in [name for name in options.programs if name != "deep"]:
        app = program(xprof, name, 11)
        ours, theirs = [], []
        for _ in range(options.pairs // 3 or 1):
            ended_at = profiled(xprof, app).ended_at
            measured(xprof, xprof.command, "-R", "top-down")
            ours.append(time.time() - ended_at)
            ended_at = timed(xprof, app, [*PERF, "-F", "1000", "--call-graph", "dwarf", "--"]).ended_at
            measured(xprof, "perf", "report", "--stdio", "--children", "-g", "--no-inline", patience=PERF_PATIENCE_S)
            theirs.append(time.time() - ended_at)
        report(f"{name}: exit to top-down report: xprof, s", ours)
        report(f"{name}: exit to top-down report: perf, s", theirs, 2)
        report(f"{name}: exit to top-down report: perf / xprof", [slow / quick for slow, quick in zip(theirs, ours)], 1)


def start(xprof, options):
    ours = [xprof.command, "--", "ls"]
    theirs = ["sh", "-c", f"{' '.join(PERF)} -F 1000 ls; perf report --stdio --no-inline"]
    measured(xprof, *ours)
    pairs = [(measured(xprof, *theirs)[0], measured(xprof, *ours)[0]) for _ in range(options.pairs)]
    report("ls to its summary: xprof, ms", [1000 * ours for _, ours in pairs], 0)
    report("ls to its summary: perf / xprof", [theirs / ours for theirs, ours in pairs], 1)


def replay(xprof, name, samples, threads, ranks, app):
    return float(run(BUILD / "tests/replay", name, samples, threads, ranks, *app, cwd=xprof.dir, stderr=subprocess.DEVNULL))


def scale(xprof, options):
    app = program(xprof, "python3", 3)
    recipe = ["-R", "top-down", "-column=CPU Time:Self,Module", "-format", "csv", "-csv-delimiter", "comma"]
    for title, unit, sizes in (("samples", "replay", [(10 ** 6, 244, 1), (10 ** 7, 244, 1)]),
                               ("ranks of 3,000 samples", "ranks", [(3000, 1, 100), (3000, 1, 1000)])):
        for samples, threads, ranks in sizes:
            name = f"{unit}-{samples * ranks}"
            cost = replay(xprof, name, samples, threads, ranks, app)
            xprof("-finalize", "-r", name)
            seconds, mebibytes = min(measured(xprof, xprof.command, *recipe, "-r", name) for _ in range(3))
            print(f"{samples if ranks == 1 else ranks} {title}: top-down in {seconds:.2f} s and {mebibytes:.0f} MiB", flush=True)
        if ranks > 1:
            one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
            alone = min(measured(xprof, *one_core, xprof.command, *recipe, "-r", name)[0] for _ in range(3))
            print(f"{ranks} {title}: on one core in {alone:.2f} s")
        else:
            print(f"244 threads every 8 ms, python3: the agent takes {cost * 244 / 8000:.0%} of one core")
    cost = replay(xprof, "wide", 10 ** 6, 244, 1, program(xprof, "wide", 3))
    print(f"244 threads every 8 ms, wide: the agent takes {cost * 244 / 8000:.0%} of one core")


def page(xprof, options):
    replay(xprof, "million", 10 ** 6, 8, 1, program(xprof, "python3", 5))
    xprof("-r", "abyss", build("abyss.cpp"), "2", "10000", "50")
    for name in ("million", "abyss"):
        seconds, _ = measured(xprof, xprof.command, "-R", "html", "-r", name, "-report-output", "page.html")
        times = run("node", ROOT / "tests/bench/page_times.js", xprof.dir / "page.html").strip()
        print(f"page of {name}: made in {seconds:.1f} s, {(xprof.dir / 'page.html').stat().st_size / 1e6:.1f} MB; {times}")


def agent(xprof, options):
    for file in sorted(BUILD.glob("libexec/xprof/*/xprof-agent")):
        print(f"{file.parent.name} agent: {file.stat().st_size / 1e6:.2f} MB")
    script = f"""while :; do {build("maze.cpp")} 100000; done &
        for _ in $(seq 10); do sleep {6 * options.minutes}; grep RssAnon /proc/$PPID/status; done; pkill -P $!; kill $!"""
    sizes = re.findall(r"\d+", xprof("sh", "-c", script, timeout=None).out)
    print(f"agent's memory over {options.minutes} minutes of wide, MiB:", *(int(size) // 1024 for size in sizes))


def main():
    parts = {part.__name__: part for part in (overhead, loss, size, latency, start, scale, page, agent)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pairs", type=int, default=15)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--programs", type=lambda text: text.split(","), default=list(PROGRAMS))
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    options = parser.parse_args()
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as directory:
            parts[name](Xprof(pathlib.Path(directory)), options)


if __name__ == "__main__":
    main()
