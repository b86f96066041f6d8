"""OpenCL on real runtimes, against what the app reads from its own events."""
import pathlib
import platform
import re
import shutil
import subprocess

import pytest

from harness import BUILD, assert_share, build, run
from runtimes import GPU, HOT, KERNELS, SOURCE, kernel_lines, on, opencl_app, opencl_environment, tasks, use_opencl

# Of the CPU time that the app spends on launches. The rest is the runtime's, whose idle threads may spin.
LEAST_KERNEL_SHARE = 0.25


@pytest.fixture
def pocl(xprof):
    use_opencl(xprof, "debian-pocl")


def launches(xprof, name="tiny"):
    return sum(row["Computing Task:Instance Count"] for row in tasks(xprof) if row["Computing Task"] == name)


def check_counts(xprof, printed):
    rows = tasks(xprof)
    kernels = {(row["Work Size:Global"], row["Build Options"]): row for row in rows if row["Computing Task"] == "regions"}
    expected = zip([("4096", None), ("1024", None), ("4096", "-DSECOND")], [7, 5, 3], map(float, printed.split()))
    for key, count, seconds in expected:
        row = kernels.pop(key)
        assert (row["Computing Task:Instance Count"], row["Work Size:Local"]) == (count, "64")
        assert row["Computing Task:Total Time"] == pytest.approx(seconds, abs=1e-6)  # Both read the same events.
        assert row["Computing Task:Min Time"] <= row["Computing Task:Median Time"] <= row["Computing Task:Max Time"]
        # Only Intel's runtime tells the width.
        width = row["Computing Task:SIMD Width"]
        assert width == "unavailable" if "pthread" in row["Device"] or "cpu-" in row["Device"] else width in (4, 8, 16)
    assert not kernels
    moved = {row["Computing Task"]: row["Data Transferred:Size"] for row in rows if row["Computing Task"] != "regions"}
    assert moved == {"clEnqueueWriteBuffer": 3000, "clEnqueueCopyBuffer": 512, "clEnqueueReadBufferRect": 128,
                     "clEnqueueReadBuffer": 16384}


def test_counts_bytes_times_and_launch_stacks(xprof, runtime):
    done = xprof(*GPU, *opencl_app("counts"))
    check_counts(xprof, done.out)
    summary = xprof.summary()
    assert (summary["Kernel Launches"], summary["Bytes Transferred"]) == (15, 20024)
    assert 0 < summary["Program Build Time"] < summary["Host API Time"] < summary["Elapsed Time"]
    assert 0 < summary["Device Busy (%)"] < 100
    [caller] = [row for row in xprof.rows("top-down") if row["Function Stack"] == "timed_launches"]
    device_time = summary["Kernel Time"] + summary["Transfer Time"]
    assert caller["Device Time:Total"] == pytest.approx(100 * summary["Kernel Time"] / device_time)
    assert "[Skipped stack frame(s)]" not in {row["Function Stack"] for row in xprof.rows("top-down") if row["Device Time:Total"]}


def test_the_app_cannot_tell(xprof, runtime):
    bare = subprocess.run(opencl_app("inspect"), env=xprof.env, capture_output=True, text=True, check=True)
    for options in (["-no-summary"], GPU):
        done = xprof(*options, *opencl_app("inspect"))
        # Intel's build log counts machine instructions, of which line tables add some.
        assert re.sub(r"\d+ instructions", "", done.out) == re.sub(r"\d+ instructions", "", bare.stdout)
        assert [line for line in done.err.splitlines() if not line.startswith("xprof: ")] == bare.stderr.splitlines()
    assert launches(xprof) == 4


def test_many_threads_on_out_of_order_queues(xprof, runtime):
    xprof(*GPU, *opencl_app("threads", "300"))
    assert launches(xprof) == 2400


def test_a_crash_loses_no_completed_launch(xprof, runtime):
    assert "1 device commands had not finished" in xprof(*GPU, *opencl_app("crash")).err
    assert launches(xprof) == 103


@pytest.mark.clock
@on("pocl-7", "intel")
@pytest.mark.parametrize("options", [[], GPU], ids=["plain", "gpu-hotspots"])
def test_hot_regions_show_on_their_lines(xprof, runtime, options):
    xprof(*options, *opencl_app("regions", "800"))
    lines = kernel_lines(xprof, "regions")
    total = sum(row["CPU Time"] for row in lines.values())
    for name, share in (("three", 0.75), ("one", 0.25)):
        row = lines[HOT[name]]
        assert (row["Source File"], row["Source"]) == ("regions.cl", SOURCE[HOT[name] - 1])
        assert_share(name, row["CPU Time"] / total, share, total * 1000)
    stacks = xprof.stacks()
    assert stacks.under("regions", "helper") > 0.6 * stacks.under("regions") and not stacks.under("regions", "regions")
    assembly = xprof.rows("hotspots", "-source-object", "function=regions", "-group-by", "address")
    assert any("div" in row["Assembly"] and row["Source Line"] == HOT["three"] for row in assembly)


@pytest.mark.clock
@on("pocl-7", "intel")
def test_maths_is_charged_to_the_calling_line(xprof, runtime):
    xprof(*GPU, *opencl_app("maths", "400"))
    lines = kernel_lines(xprof, "maths")
    total = sum(row["CPU Time"] for row in lines.values())
    assert lines[HOT["maths"]]["CPU Time"] > 0.8 * total and total > LEAST_KERNEL_SHARE * 0.4


@on("debian-pocl")
def test_old_pocl_gives_functions_or_unoptimised_lines(xprof, runtime):
    done = xprof(*opencl_app("regions", "300"))
    if "PoCL 3." not in done.err:
        pytest.skip("this distribution's PoCL has lines without help")
    assert "PoCL 4.0 and later" in done.err and xprof.stacks().under("regions") > LEAST_KERNEL_SHARE * 300000
    xprof("-knob", "kernel-optimization=off", *opencl_app("regions", "300"))
    assert xprof.rows("hotspots", "-group-by", "source-line", "-filter",
                      "source-file=regions.cl")[0]["Source Line"] == HOT["three"]


@on("pocl-7")
def test_a_source_is_named_after_the_file_with_its_text(xprof, runtime):
    def name_in_report(*options):
        xprof(*options, build("opencl.c", "-lOpenCL"), "$KERNELS", "regions", "200")
        row = kernel_lines(xprof, "regions")[HOT["one"]]
        assert row["Source"] == SOURCE[HOT["one"] - 1]
        return row["Source File"]

    (xprof.dir / "deep/down").mkdir(parents=True)
    xprof.env["KERNELS"] = str(shutil.copy(KERNELS, xprof.dir / "deep/down/mine.cl"))
    assert name_in_report(*GPU) == "mine.cl"
    assert name_in_report("-source-search-dir", "deep") == "mine.cl"
    assert name_in_report().startswith("program-")


def test_a_binary_program_says_why_it_has_no_lines(xprof, runtime):
    run(*opencl_app("binary", "1"), env=xprof.env, cwd=xprof.dir)
    assert "loaded from a binary" in xprof(*opencl_app("binary", "300")).err
    assert xprof.stacks().under("regions") > LEAST_KERNEL_SHARE * 300000


@pytest.mark.parametrize("flags, word", [((), "crashes"), (("-DFAILS",), "fails")])
def test_a_compiler_that_cannot_make_line_tables(xprof, pocl, flags, word):
    xprof.env["OCL_ICD_VENDORS"] = str(build("../tools/fragile_runtime.c", "-shared", "-fPIC", *flags, name="fragile.so"))
    done = xprof(*GPU, *opencl_app("counts"))
    assert f"The kernel compiler {word}" in done.err
    check_counts(xprof, done.out)


def test_a_loader_that_knows_no_layers(xprof, pocl):
    loader = pathlib.Path(f"/usr/lib/{platform.machine()}-linux-gnu/libOpenCL.so.1").read_bytes()
    assert b"OPENCL_LAYERS" in loader
    (xprof.dir / "libOpenCL.so.1").write_bytes(loader.replace(b"OPENCL_LAYERS", b"NO_SUCH_THING"))
    check_counts(xprof, xprof(*GPU, "-env", f"LD_LIBRARY_PATH={xprof.dir}", *opencl_app("counts")).out)


def test_a_loader_that_starts_layers_with_properties_and_ends_them(xprof, pocl):
    xprof.env["OPENCL_LAYERS"] = str(build("../tools/newer_layer_entry.c", "-shared", "-fPIC", name="layer.so"))
    xprof.env["WRAPPED_LAYER"] = str(BUILD / "libexec/xprof" / platform.machine() / "libxprof-tracer.so")
    check_counts(xprof, xprof(*GPU, "-return-app-exitcode", *opencl_app("counts")).out)


def test_an_app_that_dlopens_the_loader(xprof, pocl):
    plugin = build("opencl.c", "-shared", "-fPIC", "-lOpenCL", "-Wl,-z,now")
    script = (f"import ctypes; words = (ctypes.c_char_p * 3)(b'', b'{KERNELS}', b'many'); ctypes.CDLL('{plugin}').main(3, words)")
    xprof(*GPU, "/usr/bin/python3", "-c", script)
    assert launches(xprof) == 100


def test_launches_that_fill_the_ring_many_times_lose_none(xprof, pocl):
    xprof(*GPU, "-knob", "enable-tasks-stack-collection=false", *opencl_app("many", "200000"))
    assert launches(xprof) == 200000


def test_over_ssh(xprof, sshd):
    settings = [word for name, value in opencl_environment("debian-pocl").items() for word in ("-env", f"{name}={value}")]
    check_counts(xprof, xprof(*GPU, "-target", "node", *settings, *opencl_app("counts")).out)


def test_a_run_without_any_call_says_why(xprof, card):
    for options in ([], card.options()):
        assert "No OpenCL or Level Zero call was seen" in xprof(*GPU, *options, "ls", "-l", "/usr/bin").err
    xprof.refuses("-R", "hotspots", "-group-by", "computing-task", status=2, saying="gpu-hotspots")


def test_the_self_test_runs_a_kernel(xprof, runtime):
    [line] = [line for line in xprof("-self-test").out.splitlines() if line.split()[1] == "opencl"]
    assert "5 of 5 launches traced" in line
    assert line.startswith("ok") and "have source lines" in line or "PoCL 4.0" in line and runtime == "debian-pocl"
