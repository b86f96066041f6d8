"""Level Zero and OpenCL on Intel's real GPU driver, whose kernels and copies take a known time on the stand-in for a GPU."""
import re

import pytest

from harness import assert_cpu_time, seconds_by_name
from intel_gpu import FIVE_KERNELS, GPU_NAME, IntelGpu, level_zero_app, opencl_app, spirv
from runtimes import tasks

# See workloads/intel_gpu/level_zero_ways.c. Each runs ten commands of a millisecond.
LAUNCHES = ["plain", "init-drivers", "dlsym", "quick-exit", "in-order", "with-arguments", "with-parameters", "counter",
            "counter-without-timestamps", "ipc", "poll-behind-gate", "two-threads",
            "regular", "regular-in-order", "regular-timed", "immediate-append", "mutated", "graph", "forked-graph"]
COPIES = ["copy-engine", "copy-immediate", "copy-timed"]
# These take an event with timestamps back before the host can have read it. Only the driver's own kernel can save them.
RESCUED_LAUNCHES = ["counter-reused-early", "device-reset"]


@pytest.fixture
def gpu(xprof):
    return IntelGpu(xprof)


def count_and_times(task):
    return [task[f"Computing Task:{name}"] for name in ("Instance Count", "Min Time", "Max Time")]


def profile_way(gpu, way):
    """What the app prints, its own timings too, must be as without xprof."""
    app = [level_zero_app("level_zero_ways"), spirv(), way]
    bare = gpu.run_bare(*app)
    done = gpu.profile(*app)
    assert done.out == bare.stdout
    assert not re.search("device commands|does not trace|no timestamps", done.err)
    return done


@pytest.mark.parametrize("way", LAUNCHES + RESCUED_LAUNCHES)
def test_each_way_of_launching_is_counted_and_timed_exactly(xprof, gpu, way):
    profile_way(gpu, way)
    [task] = tasks(xprof)
    assert count_and_times(task) == [10, 0.001, 0.001]
    group_size = 32 if way == "with-arguments" else 64
    assert (task["Computing Task"], task["Device"]) == ("scales", GPU_NAME)
    assert (task["Work Size:Global"], task["Work Size:Local"]) == (str(100 * group_size), str(group_size))
    assert task["Computing Task:SIMD Width"] in (16, 32)
    assert len(gpu.logged("kernel")) == 10
    assert way in RESCUED_LAUNCHES or not gpu.logged("query")
    assert xprof.summary()["Synchronization Time"] > 0


@pytest.mark.parametrize("way", COPIES)
def test_a_copy_engine_is_timed_without_any_kernel(xprof, gpu, way):
    profile_way(gpu, way)
    [task] = tasks(xprof)
    assert count_and_times(task) == [10, 0.001, 0.001]
    assert task["Data Transferred:Size"] == 10 * 6400 * 1024
    assert not gpu.logged("kernel") and not gpu.logged("query")


def test_two_equal_cards_stay_apart(xprof):
    gpu = IntelGpu(xprof, device_count=2)
    profile_way(gpu, "two-devices")
    by_name = {task["Computing Task"]: task for task in tasks(xprof)}
    assert count_and_times(by_name["scales"]) == [10, 0.001, 0.001]
    assert count_and_times(by_name["adds"]) == [5, 0.001, 0.001]
    assert by_name["scales"]["Device"] != by_name["adds"]["Device"]


def test_memory_does_not_grow_with_the_launches(xprof, gpu):
    done = profile_way(gpu, "many")
    [task] = tasks(xprof)
    assert count_and_times(task) == [100000, 0.00001, 0.00001]
    # The trace buffer takes 4 MiB once it is full. A record that was kept for each launch would take far more.
    assert int(re.search(r"grown by (-?\d+) KiB", done.err)[1]) < 8192


def test_a_launch_has_the_stack_of_its_call(xprof, gpu):
    profile_way(gpu, "dlsym")
    stacks = xprof.stacks("-metric", "Device Time")
    assert stacks.under("main", "plain", "append_all_then_wait", "launch_once", "launch") == stacks.total() > 0


def test_a_call_that_xprof_does_not_know_is_named(xprof, gpu):
    for app, call in (([level_zero_app("level_zero_ways"), spirv(), "unknown-call"], "zexCommandListAppendMILoadRegImm"),
                      ([opencl_app(), FIVE_KERNELS, "unknown-call"], "clEnqueueVerifyMemoryINTEL")):
        bare = gpu.run_bare(*app)
        done = gpu.profile(*app)
        assert done.out == bare.stdout
        assert done.err.count(f"The app calls {call}, which xprof does not trace") == 1


# The kernel starts a moment after its launch. A busy machine stretches that moment, in which the device is truly idle.
@pytest.mark.alone
@pytest.mark.clock
def test_idle_time_is_charged_to_what_the_host_did_meanwhile(xprof, gpu):
    app = [level_zero_app("level_zero_ways"), spirv(), "idle"]
    gpu.run_bare(*app)
    truth = seconds_by_name(gpu.profile(*app).out)
    summary = xprof.summary()
    stacks = xprof.stacks("-metric", "Device Idle Time")
    assert summary["Kernel Time"] == pytest.approx(1)
    assert stacks.total() / 1e6 == pytest.approx(summary["Elapsed Time"] - 1, abs=0.002)
    charged_seconds = stacks.under("prepare_while_idle") / 1e6
    assert_cpu_time("idle", charged_seconds, truth["in_prepare_while_idle"], summary["Sampling Interval"])
    assert stacks.under("prepare_while_busy") / 1e6 < 0.1 * truth["in_prepare_while_busy"]
    assert stacks.under("zeModuleCreate") / 1e6 == pytest.approx(summary["Program Build Time"], abs=0.001)


@pytest.mark.parametrize("scenario", ["five", "five-linked", "five-of-spirv"])
def test_opencl_kernels_are_counted_and_timed_exactly(xprof, gpu, scenario):
    app = [opencl_app(), spirv() if scenario == "five-of-spirv" else FIVE_KERNELS, scenario]
    gpu.run_bare(*app)
    gpu.profile(*app)
    by_name = {task["Computing Task"]: task for task in tasks(xprof)}
    for groups, name in enumerate(["churns", "sets", "adds", "scales", "gathers"], 101):
        # The runtime turns ticks into nanoseconds with a rounded factor, of 52 for 52.083.
        assert count_and_times(by_name[name]) == pytest.approx([2, groups / 1e5, groups / 1e5], rel=0.002)
        assert by_name[name]["Computing Task:SIMD Width"] in (16, 32)


def test_opencl_transfers_of_shared_memory(xprof, gpu):
    app = [opencl_app(), FIVE_KERNELS, "shared-memory"]
    assert gpu.run_bare(*app).stdout == gpu.profile(*app).out
    moved = {task["Computing Task"]: (task["Computing Task:Instance Count"], task["Data Transferred:Size"])
             for task in tasks(xprof)}
    assert moved == {"clEnqueueMemFillINTEL": (1, 4096), "clEnqueueMemcpyINTEL": (3, 3000)}
