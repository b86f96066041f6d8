#!/usr/bin/python3
"""What tracing and line tables cost an OpenCL app: medians of interleaved pairs, with their quartiles."""
import pathlib
import sys
import tempfile

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "system"))

from harness import Xprof, run  # noqa: E402
from pairs import compare, report, timed  # noqa: E402
from runtimes import OPENCL, opencl_app, opencl_environment  # noqa: E402

PAIRS = int(sys.argv[1]) if len(sys.argv) > 1 else 15
GPU = ["-collect", "gpu-hotspots", "-no-summary"]

with tempfile.TemporaryDirectory() as directory:
    xprof = Xprof(pathlib.Path(directory))
    xprof.env.update(opencl_environment("debian-pocl"))
    many = ["taskset", "-c", "0", *opencl_app("many", "100000")]
    run(*many, env=xprof.env)
    report("100,000 launches that the app times itself, without xprof",
           [timed(xprof, [*many[:3], *opencl_app("many-timed", "100000")]).cpu / timed(xprof, many).cpu for _ in range(PAIRS)])
    compare(xprof, "100,000 launches, sampled and not traced", [], many, "cpu", PAIRS)
    for title, stacks in (("without", "false"), ("with", "true")):
        knob = ["-knob", f"enable-tasks-stack-collection={stacks}"]
        compare(xprof, f"100,000 launches {title} stacks, app's CPU time", [*GPU, *knob], many, "cpu", PAIRS)
    for name in ("pocl-7", "intel"):
        if not OPENCL[name].exists():
            print(f"{name}: not installed; see install/opencl-runtimes")
            continue
        xprof.env.update(opencl_environment(name))
        app = opencl_app("regions", "700")
        report(f"{name}, time of a kernel",
               [float(xprof(*GPU, *app).out) / float(run(*app, env=xprof.env)) for _ in range(PAIRS)])
