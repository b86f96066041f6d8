"""The code that xprof loads into an app neither hangs it nor changes what it does."""
import json
import os
import pathlib
import platform
import re
import signal

import pytest

from harness import ROOT, build, run, wait_until
from processes import threads_are_stopped
from runtimes import itt_flags, level_zero_environment, opencl_environment

GPU = ["-collect", "gpu-hotspots", "-no-summary", "-return-app-exitcode"]


def task_counts(xprof):
    rows = xprof.rows("hotspots", "-group-by", "task", status=None)
    return {next(iter(row.values())): row["Task Count"] for row in rows if row["Task Count"]}


@pytest.mark.parametrize("mode", ["fork", "signal", "malloc", "cancel"])
def test_tasks_in_awkward_places_are_counted_exactly(xprof, mode):
    done = xprof("-no-summary", "-return-app-exitcode", build("awkward_tasks.c", *itt_flags()), mode)
    marked = {name: count for name, count in json.loads(done.out).items() if count}
    assert marked["awkward"] and task_counts(xprof) == marked


def test_the_collectors_structures_are_those_of_intels_headers():
    run(build("itt_layout.cpp", *itt_flags()))


def test_tasks_are_traced_without_the_headers_of_any_device_api(xprof):
    app = build("awkward_tasks.c", *itt_flags())
    tracers = xprof.install() / platform.machine()
    folder = xprof.dir / "tracers"
    run("cmake", "-S", ROOT / "target", "-B", folder, "-G", "Ninja", "-DXPROF_PRECOMPILE=ON", "-DXPROF_HAS_OPENCL=OFF",
        "-DXPROF_HAS_LEVEL_ZERO=OFF", f"-DCMAKE_RUNTIME_OUTPUT_DIRECTORY={tracers}")
    run("cmake", "--build", folder, "--target", "xprof-tracer", "xprof-preload", "xprof-probe")
    assert set(re.findall(r"-std=\S+", (folder / "build.ninja").read_text())) == {"-std=c++14"}

    marked = json.loads(xprof("-no-summary", app, "signal").out)
    assert task_counts(xprof) == {name: count for name, count in marked.items() if count}
    xprof.refuses(*GPU, app, "signal", status=2, saying="there are no tracers")
    warnings = [line.split()[1] for line in xprof("-self-test").out.splitlines() if "without the headers" in line]
    assert warnings == ["opencl", "level-zero"]


def test_workers_forked_beside_traced_opencl_calls(xprof):
    xprof.env.update(opencl_environment("debian-pocl"))
    assert "Tracing stopped" not in xprof(*GPU, build("forking_opencl.c", "-lOpenCL")).err
    rows = xprof.rows("hotspots", "-group-by", "process-id")
    assert sum(row["Host API Time"] > 0 for row in rows) == 51


def test_the_app_goes_on_without_an_agent_that_does_not_answer(xprof):
    app = build("awkward_tasks.c", *itt_flags())
    process = xprof.start("-no-summary", "-return-app-exitcode", "-knob", "driver=perf", app, "wait")
    agent = int(process.stdout.readline().split(b"-")[1])
    os.kill(agent, signal.SIGSTOP)
    try:
        # One thread takes the signal and then stops the others, which can still answer until it gets a CPU.
        wait_until(lambda: threads_are_stopped(agent))
        process.stdin.write(b"\n")
        process.stdin.flush()
        assert json.loads(process.stdout.readline()) == {"steady": 1, "awkward": 1}
    finally:
        os.kill(agent, signal.SIGCONT)
    assert "the agent did not answer in time" in xprof.finish(process).err
    assert task_counts(xprof) == {"steady": 1}


@pytest.mark.parametrize("libraries", [(), ("-Wl,--no-as-needed", "-lOpenCL", "-lze_loader")], ids=["absent", "linked"])
def test_an_app_that_probes_for_an_api_takes_the_same_branch(xprof, libraries):
    words = [build("optional_apis.c", "-fPIE", "-pie", *libraries), build("optional_apis.c", "-shared", "-fPIC")]
    xprof.env.update(level_zero_environment())
    bare = run(*words, env=xprof.env)
    assert f"Level Zero works: {int(bool(libraries))}" in bare
    assert xprof(*GPU, *words).out == bare


def test_an_app_that_gets_only_zeinit_from_dlsym_is_traced(xprof):
    xprof.env.update(level_zero_environment())
    assert xprof(*GPU, build("relayed_event.c", "-lze_loader"), "probe").out == "123"
    [copy] = xprof.rows("hotspots", "-group-by", "computing-task")
    assert copy["Computing Task:Instance Count"] == 3


def test_the_apps_event_is_signalled_though_tracing_stops_within_the_call(xprof):
    xprof.env.update(level_zero_environment())
    done = xprof(*GPU, build("relayed_event.c", "-lze_loader"))
    assert done.out == "123" and "Tracing stopped early" in done.err


def sanitized_app(compiler):
    if compiler == "gcc":
        return build("sanitized.c", "-fsanitize=address")
    runtimes = run("clang", "-print-runtime-dir").strip()
    if not list(pathlib.Path(runtimes).glob("libclang_rt.asan*.so")):
        pytest.skip("Clang's sanitizer runtimes are not installed")
    return build("sanitized.c", "-fsanitize=address", "-shared-libasan", f"-Wl,-rpath,{runtimes}", compiler="clang")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_script_may_change_the_environment_of_a_sanitized_program(xprof, compiler):
    script = """
        export ASAN_OPTIONS=detect_leaks=0:exitcode=7:symbolize=0
        "$0"; echo $?
        "$0" overflow; echo $?
        LD_PRELOAD= "$0"; echo $?
        env -i ASAN_OPTIONS=$ASAN_OPTIONS "$0"; echo $?
        env -i ASAN_OPTIONS=$ASAN_OPTIONS LD_PRELOAD=$LD_PRELOAD "$0"; echo $?"""
    done = xprof(*GPU, "sh", "-c", script, sanitized_app(compiler))
    assert done.out == "read 0\n0\n7\n" + "read 0\n0\n" * 3


def use_fragile_runtime(xprof, *flags):
    xprof.env.update(opencl_environment("debian-pocl"))
    xprof.env["OCL_ICD_VENDORS"] = str(build("../tools/fragile_runtime.c", "-shared", "-fPIC", *flags, name="fragile.so"))


def hung_processes(xprof):
    record = xprof.dir / "hung"
    return record.read_text().split() if record.exists() else []


def test_a_compiler_that_hangs_is_waited_for_once(xprof):
    use_fragile_runtime(xprof, "-DHANGS")
    done = xprof("-no-summary", "-env", "XPROF_TRIAL_SECONDS=2", build("two_builds.c", "-lOpenCL"))
    assert done.out == "compiled: 0\nbuilt: 0\n"
    assert "a trial build was ended after 2 s" in done.err
    assert len(hung_processes(xprof)) <= 2  # On a busy machine the limit may come before the hang does.


def test_a_hung_compiler_and_its_helper_end_with_the_app(xprof):
    use_fragile_runtime(xprof, "-DHANGS")
    process = xprof.start("-no-summary", "sh", "-c", 'echo $$; exec "$0"', build("two_builds.c", "-lOpenCL"))
    app = int(process.stdout.readline())
    wait_until(lambda: len(hung_processes(xprof)) == 2, seconds=100)
    os.kill(app, signal.SIGKILL)
    xprof.finish(process)
    assert not [pid for pid in hung_processes(xprof) if pathlib.Path("/proc", pid).exists()]


def test_a_compiler_that_crashes_in_a_separate_compile(xprof):
    use_fragile_runtime(xprof)
    done = xprof("-no-summary", build("two_builds.c", "-lOpenCL"))
    assert done.out == "compiled: 0\nbuilt: 0\n" and "The kernel compiler crashes" in done.err


def test_a_separate_compile_passes_its_trial_with_its_headers(xprof):
    xprof.env.update(opencl_environment("debian-pocl"))
    done = xprof("-no-summary", "-knob", "kernel-optimization=off", build("two_builds.c", "-lOpenCL"))
    assert done.out == "compiled: 0\nbuilt: 0\n" and "The kernel compiler" not in done.err
    assert len(list(xprof.dir.glob("cache/xprof/trials/*"))) == 2
