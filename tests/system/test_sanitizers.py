"""The agent and the tracers at work under AddressSanitizer with UBSan, and under ThreadSanitizer."""
import os
import platform
import shutil

import pytest

from harness import BUILD, ROOT, build, run
from runtimes import itt_flags, level_zero_environment, opencl_app, opencl_environment

SANITIZERS = {"asan": "address,undefined", "tsan": "thread"}
INSTRUMENTED = ["xprof-agent", "libxprof-tracer.so", "libxprof-preload.so"]
GPU = ["-collect", "gpu-hotspots", "-no-summary", "-return-app-exitcode"]


@pytest.fixture(scope="module", params=SANITIZERS)
def sanitizer(request):
    """Builds the agent and the tracers with it, and gives its name."""
    name = request.param
    tree = BUILD / "tests" / name
    run("cmake", "-S", ROOT / "target", "-B", tree, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None", "-DXPROF_PRECOMPILE=ON",
        f"-DXPROF_SANITIZE={SANITIZERS[name]}", f"-DCMAKE_RUNTIME_OUTPUT_DIRECTORY={tree}/out")
    run("cmake", "--build", tree, "--parallel", os.cpu_count())
    for file in INSTRUMENTED:
        assert f"__{name}_init" in run("nm", "--dynamic", tree / "out" / file)
    return name


@pytest.fixture
def sanitized(xprof, sanitizer):
    """An installation with that build in it. The test fails if a sanitizer reports anything."""
    agent_dir = xprof.install() / platform.machine()
    for file in INSTRUMENTED:
        shutil.copy(BUILD / "tests" / sanitizer / "out" / file, agent_dir)
    reports = xprof.dir / "reports"
    reports.mkdir()
    log = f"log_path={reports}/report"
    # The workloads release nothing before they exit, and neither do the tracers, which may be called to the very end.
    xprof.env.update(ASAN_OPTIONS=f"{log}:detect_leaks=0", UBSAN_OPTIONS=f"{log}:print_stacktrace=1", TSAN_OPTIONS=log)
    yield xprof
    if found := "".join(report.read_text() for report in reports.iterdir()):
        pytest.fail(found[:20000], pytrace=False)


@pytest.fixture
def app_flag(sanitizer):
    """An app that loads a sanitized tracer must bring the sanitizer's runtime, which cannot start later."""
    return f"-fsanitize={SANITIZERS[sanitizer]}"


@pytest.mark.parametrize("driver", ["perf", "ptrace"])
def test_threads_forks_and_execs(sanitized, driver):
    printed = sanitized("-no-summary", "-knob", f"driver={driver}", build("family.c")).out
    stacks = sanitized.stacks()
    members = [line.split()[0] for line in printed.splitlines()]
    assert len(members) == 4 and all(stacks.under(member) > 0 for member in members)


def test_deep_stacks_beside_the_rings(sanitized):
    sanitized("-no-summary", build("abyss.cpp"), "2", "1000", "50")
    assert max(stack.count("descend") for stack in sanitized.stacks() if "main" in stack) > 500


def test_waits(sanitized):
    sanitized("-collect", "threading", "-no-summary", build("naps.c"))
    assert sanitized.summary()["Wait Count"] >= 4


def test_itt_tasks_and_pauses(sanitized, app_flag):
    sanitized("-no-summary", "-return-app-exitcode", build("phases.c", app_flag, *itt_flags()), "2", data=b"apbra")
    assert {row["Task"]: row["Task Count"] for row in sanitized.rows("hotspots", "-group-by", "task")}["a"] == 2


def test_opencl_launches_from_several_threads(sanitized, app_flag):
    sanitized.env.update(opencl_environment("debian-pocl"))
    _, *arguments = opencl_app("threads", "100")
    sanitized(*GPU, build("opencl.c", app_flag, "-lOpenCL"), *arguments)
    assert sanitized.summary()["Kernel Launches"] == 8 * 100


def test_level_zero_launches(sanitized, app_flag):
    sanitized.env.update(level_zero_environment())
    sanitized(*GPU, build("level_zero.c", app_flag, "-lze_loader"))
    assert sanitized.summary()["Kernel Launches"] == 639
