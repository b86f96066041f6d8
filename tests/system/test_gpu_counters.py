"""A GPU's counters. Intel's libraries for them are in no distribution, so these come from the scripted driver."""
import json

import pytest

from harness import build
from intel_gpu import GPU_NAME, IntelGpu, level_zero_app, spirv
from runtimes import level_zero_environment

COLUMNS = ["XVE Array:Active(%)", "XVE Array:Stalled(%)", "XVE Array:Idle(%)", "XVE Threads Occupancy(%)",
           "GPU Frequency (MHz)", "GPU Memory Bandwidth (GB/s):Read", "GPU Memory Bandwidth (GB/s):Write"]
LOADS = {"light": 20, "heavy": 60}
COUNTERS = ["-knob", "gpu-profiling-mode=characterization"]


def truth_at(load):
    """See tests/tools/scripted_gpu_counters.h."""
    return pytest.approx([load, load / 2, 100 - 1.5 * load, load + 1, 1000 + load, load, 2 * load])


def values_in(row):
    return [row[column] for column in COLUMNS]


def collect(xprof, generation):
    xprof.env.update(level_zero_environment(), SCRIPTED_GENERATION=str(generation))
    done = xprof("-collect", "gpu-hotspots", "-no-summary", *COUNTERS, build("level_zero_loads.c", "-lze_loader"))
    assert "no counters" not in done.err


@pytest.mark.parametrize("generation", range(3), ids=["tiger-lake", "alchemist", "battlemage"])
def test_each_kernel_has_the_counters_of_its_own_time(xprof, generation):
    collect(xprof, generation)
    tasks = {row["Computing Task"]: row for row in xprof.rows("hotspots", "-group-by", "computing-task")}
    for name, load in LOADS.items():
        assert values_in(tasks[name]) == truth_at(load)


def test_counters_over_time(xprof):
    collect(xprof, 2)
    rows = [row for row in xprof.rows("gpu-counters") if row[COLUMNS[0]] in LOADS.values()]
    assert values_in(rows[0]) == truth_at(20) and values_in(rows[-1]) == truth_at(60)
    assert xprof.summary()["XVE Array:Active(%)"] == pytest.approx(40)

    events = json.loads(xprof("-report", "trace").out)["traceEvents"]
    assert any(event["ph"] == "C" and "Frequency" in event["name"] for event in events)


def test_intels_driver_without_its_metrics_libraries_says_so_and_still_gives_times(xprof):
    gpu = IntelGpu(xprof)
    app = [level_zero_app("level_zero_ways"), spirv(), "plain"]
    gpu.run_bare(*app)
    errors = gpu.profile(*COUNTERS, *app).err
    assert f"{GPU_NAME} has times, but no counters" in errors and "libigdmd.so.1" in errors
    assert xprof.summary()["Kernel Launches"] == 10
    assert not xprof.rows("gpu-counters") and "holds no counters" in xprof("-report", "gpu-counters").err
