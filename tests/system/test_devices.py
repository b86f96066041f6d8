"""Which device did the work, and for whom: equal devices, ranks that share one, and ITT tasks."""
import subprocess

import pytest

from harness import build
from runtimes import OPENCL, itt_flags, level_zero_environment, use_opencl

GPU = ["-collect", "gpu-hotspots", "-no-summary"]
SECONDS_PER_GROUP = 1e-4  # On the scripted Level Zero driver.
POCL_DEVICES = {"debian-pocl": "pthread pthread", "pocl-7": "cpu cpu"}


def level_zero_app(*groups):
    return [build("level_zero_devices.c", "-lze_loader"), *map(str, groups)]


def opencl_app(*launches, flags=()):
    return [build("opencl_devices.c", *flags, "-lOpenCL"), *map(str, launches)]


def in_two_processes(first, second):
    return ["sh", "-c", " && ".join(" ".join(map(str, words)) for words in (first, second))]


def kernels_by_device(xprof):
    rows = xprof.rows("hotspots", "-group-by", "computing-task")
    return {row["Device"]: row for row in rows if row["Computing Task"] == "spin"}


def busy_seconds(xprof, *options):
    """Of each device in the summary."""
    elapsed = xprof.summary(*options)["Elapsed Time"]
    rows = xprof.rows("summary", *options)
    return [row["Metric Value"] / 100 * elapsed for row in rows if row["Metric Name"] == "Device Busy (%)"]


@pytest.mark.parametrize("settings", [{"SCRIPTED_IDENTITIES": "1"}, {}], ids=["by-address", "by-place"])
def test_equal_level_zero_devices_stay_apart_across_processes(xprof, settings):
    xprof.env.update(level_zero_environment(), SCRIPTED_TWO_DEVICES="1", **settings)
    xprof(*GPU, *in_two_processes(level_zero_app(1, 20), level_zero_app(0, 20)))

    kernels = kernels_by_device(xprof)
    assert len(kernels) == len(busy_seconds(xprof)) == 2
    first, second = sorted(kernels)
    assert [kernels[name]["Computing Task:Instance Count"] for name in (first, second)] == [1, 2]
    assert kernels[second]["Computing Task:Total Time"] == pytest.approx(40 * SECONDS_PER_GROUP)
    assert first.startswith("Scripted GPU") and ("0000:3a:00.0" in first) == bool(settings)


@pytest.mark.parametrize("runtime", POCL_DEVICES)
def test_equal_opencl_devices_stay_apart_across_processes(xprof, runtime):
    if not OPENCL[runtime].exists():
        pytest.skip(f"{runtime} is not installed; install/opencl-runtimes adds it")
    use_opencl(xprof, runtime)
    xprof.env["POCL_DEVICES"] = POCL_DEVICES[runtime]
    xprof(*GPU, "-knob", "kernel-lines=false", *in_two_processes(opencl_app(1, 3), opencl_app(1, 4)))

    kernels = kernels_by_device(xprof)
    assert [kernels[name]["Computing Task:Instance Count"] for name in sorted(kernels)] == [2, 7]
    assert len(busy_seconds(xprof)) == 2


def test_ranks_that_share_a_device_do_not_add_up(xprof):
    """Each rank has a monotonic clock of its own, and a kernel that lasts far longer than all of them run."""
    if subprocess.run(["unshare", "--time", "--fork", "true"], capture_output=True).returncode != 0:
        pytest.skip("time namespaces are not allowed here")
    kernel_seconds = 200
    app = level_zero_app(round(kernel_seconds / SECONDS_PER_GROUP))
    xprof.env.update(level_zero_environment(), PMI_SIZE="4", SLURM_JOB_ID="7", SLURM_STEP_ID="0")
    for rank in range(4):
        own_clock = ["unshare", "--time", "--fork", f"--monotonic={1000 * rank}"]
        xprof(*GPU, "-r", "job", "--", *app, wrapper=["env", f"PMI_RANK={rank}", *own_clock])

    summary = xprof.summary("-r", "job")
    assert summary["Kernel Time"] == pytest.approx(4 * kernel_seconds)
    [busy] = busy_seconds(xprof, "-r", "job")
    assert kernel_seconds < busy < kernel_seconds + summary["Elapsed Time"]


def test_device_time_belongs_to_the_task_that_enqueued_it(xprof):
    use_opencl(xprof, "debian-pocl")
    xprof.env["POCL_DEVICES"] = POCL_DEVICES["debian-pocl"]
    done = xprof(*GPU, *opencl_app(2, 5, flags=itt_flags()))

    rows = {next(iter(row.values())): row for row in xprof.rows("hotspots", "-group-by", "task")}
    for index, seconds in enumerate(map(float, done.out.split())):
        assert rows[f"device {index}"]["Device Time"] == pytest.approx(seconds, abs=1e-6)  # Both read the same events.
        assert rows[f"device {index}"]["Host API Time"] > 0
    assert rows["[Outside any task]"]["Device Time"] == 0
