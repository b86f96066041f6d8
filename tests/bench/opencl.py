#!/usr/bin/python3
"""What tracing and line tables cost an OpenCL app: medians of interleaved pairs, with their quartiles.

opencl.py [PAIRS]. To compare with Intel's Intercept Layer for OpenCL, name its libOpenCL.so.1 in INTERCEPT_LAYER."""
import os
import pathlib
import platform
import sys
import tempfile
from collections.abc import Callable

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "system"))

from harness import Xprof, run  # noqa: E402
from pairs import Timing, profiled, report, timed  # noqa: E402
from runtimes import GPU, OPENCL, opencl_app, opencl_environment  # noqa: E402

PAIRS = int(sys.argv[1]) if len(sys.argv) > 1 else 15
ON_ONE_CORE = ["taskset", "-c", "0"]


def with_intercept_layer(library: str, directory: pathlib.Path) -> list[str]:
    """It times each call and each command, as xprof does. It neither samples the CPU nor takes stacks."""
    return ["env", f"LD_PRELOAD={library}", f"CLI_OpenCLFileName=/usr/lib/{platform.machine()}-linux-gnu/libOpenCL.so.1",
            f"CLI_DumpDir={directory}", "CLI_DevicePerformanceTiming=1", "CLI_HostPerformanceTiming=1"]


def measure_tiny_launches(xprof: Xprof) -> None:
    xprof.env.update(opencl_environment("debian-pocl"))
    many = [*ON_ONE_CORE, *opencl_app("many", "100000")]
    ways: dict[str, Callable[[], Timing]] = {
        "timed by the app itself": lambda: timed(xprof, [*ON_ONE_CORE, *opencl_app("many-timed", "100000")]),
        "sampled and not traced": lambda: profiled(xprof, many),
        "traced without stacks": lambda: profiled(xprof, many, *GPU, "-knob", "enable-tasks-stack-collection=false"),
        "traced with stacks": lambda: profiled(xprof, many, *GPU)}
    if "INTERCEPT_LAYER" in os.environ:
        prefix = with_intercept_layer(os.environ["INTERCEPT_LAYER"], xprof.dir)
        ways["under Intel's intercept layer"] = lambda: timed(xprof, [*prefix, *many])

    run(*many, env=xprof.env)
    ratios: dict[str, list[float]] = {title: [] for title in ways}
    for _ in range(PAIRS):
        for title, measure in ways.items():
            ratios[title].append(measure().cpu / timed(xprof, many).cpu)
    for title, values in ratios.items():
        report(f"CPU time of 100,000 launches, {title}", values)


def measure_kernel_times(xprof: Xprof) -> None:
    for name in ("pocl-7", "intel"):
        if not OPENCL[name].exists():
            print(f"{name}: not installed; see install/opencl-runtimes")
            continue
        xprof.env.update(opencl_environment(name))
        app = opencl_app("regions", "700")
        report(f"{name}, time of a kernel",
               [float(xprof(*GPU, *app).out) / float(run(*app, env=xprof.env)) for _ in range(PAIRS)])


with tempfile.TemporaryDirectory() as scratch:
    command = Xprof(pathlib.Path(scratch))
    measure_tiny_launches(command)
    measure_kernel_times(command)
