"""Stall samples through Intel's real GPU driver, against the log of the stand-in that emits them, and lines from LLVM."""
import collections
import re
import shutil

import pytest

from harness import run
from intel_gpu import FIVE_KERNELS, GPU_NAME, STACK, IntelGpu, command_on_stack, level_zero_app, opencl_app, spirv, write_script

STALLS = ["-knob", "source-analysis=stall-sampling"]
# See workloads/intel_gpu/five_kernels.h.
KERNEL_BY_GROUPS = dict(enumerate(["churns", "sets", "adds", "scales", "gathers"], 101))
SOURCE = FIVE_KERNELS.read_text().splitlines()


@pytest.fixture
def gpu(xprof):
    return IntelGpu(xprof)


def level_zero_command():
    return [level_zero_app("level_zero_stalls"), spirv(), "debug.elf"]


def sample_stalls(gpu, app, *options):
    gpu.run_bare(*app)
    return gpu.profile(*(options or STALLS), *app)


def emitted_samples(gpu):
    """By kernel, offset and column. A GPU knows only the low half of an address."""
    sections = re.findall(r"\] \.text\.(\w+) +PROGBITS +(\w+)", run("readelf", "-SW", gpu.xprof.dir / "debug.elf"))
    starts = {kernel: int(address, 16) % 2**32 for kernel, address in sections}
    samples = collections.Counter()
    for _, groups, address, active, reason, stalled in gpu.logged("stall"):
        kernel = KERNEL_BY_GROUPS[int(groups)]
        place = (kernel, int(address) - starts[kernel])
        samples[(*place, "Active")] += int(active)
        samples[(*place, reason)] += int(stalled)
    return samples


def lines_by_llvm(elf):
    """For each kernel: the offsets at which its line changes, and the line from there on.

    The compiler starts some units at 0 and not at their kernel, so a unit is known by its function, and offsets count from
    its own start."""
    units = run("llvm-dwarfdump", "--debug-info", elf).split("DW_TAG_compile_unit")[1:]
    lines = {}
    for unit in units:
        [kernel] = {name for name in re.findall(r'DW_AT_name\s+\("(\w+)"\)', unit) if name in KERNEL_BY_GROUPS.values()}
        table = re.search(r"DW_AT_stmt_list\s+\((\w+)\)", unit)[1]
        rows = re.findall(r"^0x(\w+) +(\d+) ", run("llvm-dwarfdump", f"--debug-line={table}", elf), re.M)
        start = int(re.search(r"DW_AT_low_pc\s+\((\w+)\)", unit)[1], 16)
        lines[kernel] = [(int(address, 16) - start, int(line)) for address, line in rows]
    return lines


def line_at(changes, offset):
    return ([0] + [line for start, line in changes if start <= offset])[-1]


def instructions_of(xprof, kernel):
    return xprof.rows("hotspots", "-source-object", f"function={kernel}", "-group-by", "address")


def check_every_sample(gpu, has_lines=True):
    xprof = gpu.xprof
    lines = lines_by_llvm(xprof.dir / "debug.elf") if has_lines else {}
    reported = collections.Counter()
    for kernel in KERNEL_BY_GROUPS.values():
        for row in instructions_of(xprof, kernel):
            reported[kernel, row["Offset"], "Active"] += row["GPU Active Samples"]
            for column in (name for name in row if name.startswith("Stall:")):
                reported[kernel, row["Offset"], column.removeprefix("Stall:")] += row[column]
            if has_lines and row["GPU Active Samples"]:
                line = line_at(lines[kernel], row["Offset"])
                assert (row["Source Line"], row["Source"]) == (line, SOURCE[line - 1]), (kernel, row["Offset"])

    emitted = emitted_samples(gpu)
    assert +reported == emitted and len(emitted) > 100
    summary = xprof.summary()
    assert summary["GPU Active Samples"] + summary["GPU Stall Samples"] == sum(emitted.values())


# Which of a module's units the compiler starts at 0 changes from one build to the next.
@pytest.mark.parametrize("build_number", range(10))
def test_every_sample_of_level_zero_has_its_kernel_offset_and_line(gpu, build_number):
    sample_stalls(gpu, level_zero_command())
    check_every_sample(gpu)


@pytest.mark.parametrize("scenario", ["five", "five-linked", "five-of-spirv"])
def test_every_sample_of_opencl_has_its_kernel_offset_and_line(gpu, scenario):
    done = sample_stalls(gpu, [opencl_app(), spirv() if scenario == "five-of-spirv" else FIVE_KERNELS, scenario])
    assert "binary" not in done.err
    check_every_sample(gpu)


def test_spirv_without_lines_keeps_its_samples_and_says_what_to_do(gpu):
    done = sample_stalls(gpu, [level_zero_app("level_zero_stalls"), spirv(has_lines=False), "debug.elf"])
    check_every_sample(gpu, has_lines=False)
    assert "-gline-tables-only" in done.err


@pytest.fixture(scope="module")
def sampled(module_xprof):
    gpu = IntelGpu(module_xprof)
    sample_stalls(gpu, level_zero_command(), "-knob", "gpu-profiling-mode=source-analysis")
    return gpu


def stalls_by_kernel(gpu):
    totals = collections.Counter()
    for (kernel, _, column), count in emitted_samples(gpu).items():
        totals[kernel] += count if column != "Active" else 0
    return totals


def test_each_report_has_the_samples(sampled):
    xprof = sampled.xprof
    truth = stalls_by_kernel(sampled)
    tasks = xprof.rows("hotspots", "-group-by", "computing-task")
    assert {task["Computing Task"]: task["GPU Stall Samples"] for task in tasks} == truth

    stacks = xprof.stacks("-metric", "GPU Stall Samples")
    assert {kernel: stacks.under(kernel) for kernel in truth} == truth
    assert 0 < stacks.under("churns", "churn") == stacks.self_weight("churn") < truth["churns"]

    for report in (["hotspots"], ["hotspots", "-group-by", "source-line"]):
        assert sum(row["GPU Stall Samples"] for row in xprof.rows(*report)) == sum(truth.values())
    [in_tree] = [row for row in xprof.rows("top-down") if row["Function Stack"] == "sets" and row["GPU Stall Samples:Self"]]
    assert in_tree["GPU Stall Samples:Self"] == truth["sets"]


def test_the_summary_explains_the_leading_reason(sampled):
    text = sampled.xprof("-report", "summary").out
    assert re.search(r"\d+ % of the stalls are of the kind Sbid, most of all in \w+ at five_kernels.cl:\d+: threads waited", text)


def test_instructions_come_from_intels_disassembler(sampled, monkeypatch):
    xprof = sampled.xprof
    without = xprof("-report", "hotspots", "-source-object", "function=sets", "-group-by", "address")
    assert shutil.which("iga64") or "iga64 is not in PATH" in without.err
    assert "no source lines" not in without.err

    write_script(xprof.dir / "iga64", command_on_stack(STACK / "usr/bin/iga64"))
    monkeypatch.setitem(xprof.env, "PATH", f"{xprof.dir}:{xprof.env['PATH']}")
    [store] = [row for row in instructions_of(xprof, "sets") if "store" in row["Assembly"]]
    assert store["Source"].strip() == "data[item] = number;"


@pytest.mark.parametrize("obstacle, saying", [("absent", "cannot sample them"),
                                              ("forbidden", "run 'sysctl dev.xe.observation_paranoid=0' as root")])
def test_a_gpu_that_gives_no_samples_says_why_and_still_gives_times(xprof, gpu, obstacle, saying):
    gpu.settings["XE_STAND_IN_STALLS"] = obstacle
    for app in (level_zero_command(), [opencl_app(), FIVE_KERNELS, "five"]):
        errors = sample_stalls(gpu, app).err
        assert f"{GPU_NAME} has times, but no stall samples" in errors and saying in errors
        assert xprof.summary()["Kernel Launches"] == 10


def test_each_of_two_cards_has_its_own_samples(xprof):
    gpu = IntelGpu(xprof, device_count=2)
    sample_stalls(gpu, [level_zero_app("level_zero_ways"), spirv(), "two-devices"])
    emitted = collections.Counter()
    for device, *_, stalled in gpu.logged("stall"):
        emitted[{"0": "scales", "1": "adds"}[device]] += int(stalled)
    tasks = xprof.rows("hotspots", "-group-by", "computing-task")
    assert {task["Computing Task"]: task["GPU Stall Samples"] for task in tasks} == emitted
    assert len({task["Device"] for task in tasks}) == 2


def test_the_self_test_samples_a_kernel_through_both_apis(xprof, gpu):
    gpu.run_bare(*level_zero_command())
    for probe in xprof.install().glob("x86_64/xprof-probe"):
        moved = probe.rename(probe.with_suffix(".moved"))
        write_script(probe, command_on_stack(moved))
    xprof.env.update(gpu.settings)
    lines = [line for line in xprof("-self-test").out.splitlines() if GPU_NAME in line]
    assert [line.split()[:2] for line in lines] == [["ok", stage] for stage in ("opencl", "level-zero", *["gpu-stalls"] * 2)]
    assert "with source lines" in lines[2]
