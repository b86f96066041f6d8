"""The OpenCL runtimes and the Level Zero driver that the tests run on."""
import os
import pathlib
import re

import pytest

from harness import BUILD, WORKLOADS, build

EXTRA = pathlib.Path(os.environ.get("XPROF_TEST_RUNTIMES", BUILD / "runtimes"))
OPENCL = {"debian-pocl": pathlib.Path("/etc/OpenCL/vendors/pocl.icd"),
          "pocl-7": EXTRA / "pocl/etc/OpenCL/vendors/pocl.icd",
          "intel": EXTRA / "intel/etc/OpenCL/vendors/intel-ocl-cpu.icd"}
KERNELS = WORKLOADS / "regions.cl"
SOURCE = KERNELS.read_text().splitlines()
HOT = {line.rpartition("HOT ")[2]: number + 1 for number, line in enumerate(SOURCE) if "HOT " in line}
GPU = ["-collect", "gpu-hotspots", "-no-summary"]


def opencl_environment(name):
    """PoCL's cache is shared between tests, which saves most of their time. A busy machine is no hung compiler."""
    return {"OCL_ICD_VENDORS": str(OPENCL[name]), "POCL_CACHE_DIR": str(BUILD / "tests/pocl-cache"),
            "XPROF_TRIAL_SECONDS": "600"}


def use_opencl(xprof, name):
    """The record of trial builds that passed is shared between tests too."""
    xprof.env.update(opencl_environment(name))
    trials = BUILD / "tests/trials"
    trials.mkdir(parents=True, exist_ok=True)
    cache = pathlib.Path(xprof.env["XDG_CACHE_HOME"], "xprof")
    cache.mkdir(parents=True, exist_ok=True)
    (cache / "trials").symlink_to(trials)


@pytest.fixture(params=OPENCL)
def runtime(request, xprof):
    if not OPENCL[request.param].exists():
        pytest.skip(f"{request.param} is not installed; install/opencl-runtimes adds it")
    use_opencl(xprof, request.param)
    return request.param


def on(*names):
    """Runs a test on these runtimes alone."""
    return pytest.mark.parametrize("runtime", names, indirect=True)


def tasks(xprof):
    return xprof.rows("hotspots", "-group-by", "computing-task")


def kernel_lines(xprof, name):
    return {row["Source Line"]: row for row in xprof.rows("hotspots", "-source-object", f"function={name}")}


def opencl_app(*words):
    return [build("opencl.c", "-lOpenCL"), KERNELS, *words]


def level_zero_environment():
    source = "../tools/level_zero_driver.cpp"
    tables = re.findall(r"^(TOOLS_)?TABLE\((\w+)", (WORKLOADS / source).read_text(), re.M)
    own = {f"{'zet' if is_tool else 'ze'}Get{name}ProcAddrTable" for is_tool, name in tables}
    headers = "".join(path.read_text() for path in pathlib.Path("/usr/include/level_zero").glob("*_ddi.h"))
    others = set(re.findall(r"^(ze\w+ProcAddrTable)", headers, re.M)) - own
    driver = build(source, "-shared", "-fPIC", *[f"-Wl,--defsym={name}=NoSuchTable" for name in sorted(others)])
    return {"ZE_ENABLE_ALT_DRIVERS": str(driver), "ZE_ENABLE_VALIDATION_LAYER": "1", "ZE_ENABLE_PARAMETER_VALIDATION": "1"}


def itt_flags():
    """Compiler flags for Intel's own stub of the ITT or JIT interface."""
    archive = next((EXTRA / "itt").glob("lib*/libittnotify.a"), None)
    if archive is None:
        pytest.skip("ittapi is not installed; install/opencl-runtimes adds it")
    return ("-DWITH_ITT", f"-I{EXTRA}/itt/include", str(archive))
