"""What OpenCL has beyond kernels from source on buffers, on real runtimes for CPUs."""
import subprocess

import pytest

import intel_gpu
from harness import build
from runtimes import GPU, HOT, KERNELS, SOURCE, kernel_lines, on, opencl_app, tasks

LACKING = 77


def profile(xprof, scenario, file=KERNELS):
    app = [build("opencl_extensions.c", "-lOpenCL"), file, scenario]
    bare = subprocess.run(app, env=xprof.env, capture_output=True, text=True)
    if bare.returncode == LACKING:
        pytest.skip(f"this runtime lacks what the scenario {scenario} needs")
    assert bare.returncode == 0, bare.stdout
    done = xprof(*GPU, "-return-app-exitcode", *app)
    assert "does not trace" not in done.err
    done.bare_out = bare.stdout
    return done


def counts_and_bytes(xprof):
    return {row["Computing Task"]: (row["Computing Task:Instance Count"], row["Data Transferred:Size"]) for row in tasks(xprof)}


@on("pocl-7", "intel")
def test_transfers_of_shared_memory(xprof, runtime):
    done = profile(xprof, "shared-memory")
    assert done.out == done.bare_out
    assert counts_and_bytes(xprof) == {"clEnqueueMemFillINTEL": (1, 4096), "clEnqueueMemcpyINTEL": (3, 3000)}


@on("debian-pocl", "pocl-7")
def test_each_command_in_a_buffer_is_counted_and_the_buffer_is_timed(xprof, runtime):
    wall_seconds = float(profile(xprof, "command-buffer").out)
    assert counts_and_bytes(xprof) == {"regions": (14, 0), "tiny": (7, 0), "clCommandCopyBufferKHR": (7, 7 * 512),
                                       "clEnqueueCommandBufferKHR": (7, 0)}
    times = {row["Computing Task"]: row["Computing Task:Total Time"] for row in tasks(xprof)}
    assert times["regions"] == "unavailable"
    assert 0 < times["clEnqueueCommandBufferKHR"] <= wall_seconds
    assert xprof.summary()["Kernel Launches"] == 21


def test_native_kernels(xprof, runtime):
    assert profile(xprof, "native").out == "4 runs\n"
    [task] = tasks(xprof)
    assert task["Computing Task:Instance Count"] == 4 and task["Computing Task:Total Time"] > 0


def hottest_line(xprof, kernel):
    return max(kernel_lines(xprof, kernel).values(), key=lambda row: row["CPU Time"])


@on("pocl-7", "intel")
def test_a_program_that_is_compiled_and_then_linked_has_lines(xprof, runtime):
    profile(xprof, "linked")
    assert hottest_line(xprof, "regions")["Source"] == SOURCE[HOT["three"] - 1]


@on("pocl-7", "intel")
def test_spirv_has_the_lines_that_it_came_with_or_says_how_to_get_them(xprof, runtime):
    intel_gpu.require_stack()
    assert "-gline-tables-only" in profile(xprof, "spirv", intel_gpu.spirv(has_lines=False)).err
    done = profile(xprof, "spirv", intel_gpu.spirv())
    assert "binary" not in done.err and "-gline-tables-only" not in done.err
    assert "sqrt(x)" in hottest_line(xprof, "churns")["Source"]


@on("pocl-7", "intel")
def test_a_program_from_the_apps_own_cache_keeps_its_source(xprof, runtime):
    xprof(*opencl_app("binary", "1"))
    assert "loaded from a binary" not in xprof(*opencl_app("binary", "500")).err
    assert hottest_line(xprof, "regions")["Source"] == SOURCE[HOT["three"] - 1]
