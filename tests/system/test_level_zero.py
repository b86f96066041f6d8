"""Level Zero on a scripted driver, for what test_intel_gpu.py cannot have: a timer that wraps, the oldest loader, and a driver
that fails the test on any misuse of an event."""
import pytest

from harness import build, run
from runtimes import level_zero_environment

# Launches, and groups in each. See workloads/level_zero.c.
KERNELS = {"wraps": (1, 5), "no_event": (600, 1), "host_reset": (4, 2), "device_reset": (3, 3), "reused_a": (1, 4),
           "reused_b": (1, 6), "shared_pool": (1, 7), "stale": (1, 8), "cooperative": (1, 2), "indirect": (1, 2),
           "listed_plain": (8, 1), "listed_reset": (8, 2), "listed_last": (8, 3), "after_reset": (1, 9)}


@pytest.fixture(scope="module", params=[{}, {"CRASH": "1"}], ids=["exit", "crash"])
def tasks(request, module_xprof):
    app = build("level_zero.c", "-lze_loader")
    module_xprof.env.update(level_zero_environment())
    expected = run(app, env=module_xprof.env)
    assert "copied" in expected
    settings = [word for name, value in request.param.items() for word in ("-env", f"{name}={value}")]
    done = module_xprof("-collect", "gpu-offload", "-no-summary", *settings, app)
    assert "device commands" not in done.err and "test driver" not in done.err
    assert request.param or done.out == expected
    return {row["Computing Task"]: row for row in module_xprof.rows("hotspots", "-group-by", "computing-task")}


@pytest.mark.parametrize("name", KERNELS)
def test_each_way_of_launching_is_counted_and_timed_exactly(tasks, name):
    count, groups = KERNELS[name]
    assert tasks[name]["Computing Task:Instance Count"] == count
    assert tasks[name]["Computing Task:Min Time"] == tasks[name]["Computing Task:Max Time"] == groups / 1e4


def test_an_app_ends_when_its_last_thread_does(xprof):
    app = build("level_zero.c", "-lze_loader")
    xprof.env.update(level_zero_environment(), PTHREAD_EXIT="1")
    done = xprof("-collect", "gpu-offload", "-no-summary", "-return-app-exitcode", app, timeout=30)
    assert done.out == run(app, env=xprof.env)
    assert xprof.summary()["Kernel Launches"] == sum(count for count, _ in KERNELS.values())


def test_nothing_else_is_counted(tasks):
    assert set(tasks) == {*KERNELS, "zeCommandListAppendMemoryCopy"}


def test_sizes_properties_and_copies(tasks):
    columns = ["Work Size:Global", "Work Size:Local", "Computing Task:SIMD Width", "Computing Task:Spill Memory Size",
               "Device", "Build Options"]
    assert [tasks["wraps"][name] for name in columns] == ["40 x 2", "8 x 2", 16, 64, "Scripted GPU", "-fast"]
    assert tasks["wraps"]["Computing Task:Queued Time"] < 0.1 and tasks["listed_last"]["Computing Task:Queued Time"] < 1
    copy = tasks["zeCommandListAppendMemoryCopy"]
    assert (copy["Data Transferred:Size"], copy["Computing Task:Total Time"], copy["Work Size:Local"]) == (7, 1e-5, None)


def test_device_time_hangs_under_the_code_that_appended_it(tasks, module_xprof):
    shares = {row["Function Stack"]: row["Device Time:Total"] for row in module_xprof.rows("top-down")}
    assert shares["use_regular_list"] == pytest.approx(100 * 57 / 708.1, abs=0.01)


def test_the_self_test_runs_a_kernel(xprof):
    xprof.env.update(level_zero_environment())
    assert "ok    level-zero    Scripted GPU: 5 of 5 launches traced, with 32.000 of 32.000 ms" in xprof("-self-test").out
