"""Intel's real GPU driver, compiler and loader, on tests/tools/xe_stand_in in the place of a GPU."""
import functools
import hashlib
import subprocess

import pytest

from harness import BUILD, ROOT, WORKLOADS, build, locked, run
from runtimes import EXTRA, GPU

STACK = EXTRA / "intel-gpu"
LIBRARIES = STACK / "usr/lib/x86_64-linux-gnu"
# The stack needs a later C library than this machine's, so its programs start with the one that came with it.
DYNAMIC_LINKER = LIBRARIES / "ld-linux-x86-64.so.2"
LINK_FLAGS = f"-Wl,--dynamic-linker={DYNAMIC_LINKER},--disable-new-dtags,-rpath,{LIBRARIES},--allow-shlib-undefined"
FIVE_KERNELS = WORKLOADS / "intel_gpu/five_kernels.cl"
GPU_NAME = "Intel(R) Arc(TM) B580 Graphics"


def require_stack():
    if not STACK.exists():
        pytest.skip("Intel's GPU driver is not installed; install/intel-gpu-runtime adds it")


def command_on_stack(program):
    """For a program that was not linked with LINK_FLAGS."""
    return [DYNAMIC_LINKER, "--library-path", LIBRARIES, program]


def write_script(path, command):
    path.write_text("#!/bin/sh\nexec " + " ".join(f"'{word}'" for word in command) + ' "$@"\n')
    path.chmod(0o755)


def stand_in():
    first, *others = sorted((ROOT / "tests/tools/xe_stand_in").glob("*.cpp"))
    return build(first, *others, "-std=c++20", "-O1", "-shared", "-fPIC", "-idirafter", STACK / "usr/include", name="xe.so")


def level_zero_app(name):
    return build(f"intel_gpu/{name}.c", "-isystem", STACK / "headers", LIBRARIES / "libze_loader.so.1", LINK_FLAGS)


def opencl_app():
    return build("opencl_extensions.c", "-lOpenCL", LINK_FLAGS)


@functools.cache
def spirv(has_lines=True):
    """five_kernels.cl as SPIR-V, from Intel's offline compiler."""
    options = f"-gline-tables-only -s {FIVE_KERNELS}" if has_lines else ""
    compiler = next((STACK / "usr/bin").glob("ocloc*"))
    key = hashlib.sha256(repr((compiler, options, FIVE_KERNELS.read_bytes())).encode()).hexdigest()
    directory = BUILD / "tests/programs" / key[:12]
    directory.mkdir(parents=True, exist_ok=True)
    with locked(f"{directory}.lock"):
        if not (directory / "five.spv").exists():
            run(*command_on_stack(compiler), "compile", "-q", "-spv_only", "-file", FIVE_KERNELS, "-device", "bmg",
                "-options", options, "-output", "five", "-output_no_suffix", cwd=directory)
    return directory / "five.spv"


class IntelGpu:
    """Runs programs on the stack, in the directory of an Xprof."""

    def __init__(self, xprof, device_count=1):
        require_stack()
        self.xprof = xprof
        self.log = xprof.dir / "gpu.log"
        self.devices = xprof.dir / "devices"
        self.devices.mkdir()
        for index in range(device_count):
            (self.devices / f"pci-0000:0{3 + index}:00.0-render").touch()
        vendor = xprof.dir / "intel-gpu.icd"
        vendor.write_text(f"{LIBRARIES}/intel-opencl/libigdrcl.so\n")
        self.settings = {"ZE_ENABLE_ALT_DRIVERS": f"{LIBRARIES}/libze_intel_gpu.so.1", "OCL_ICD_VENDORS": str(vendor),
                         "NEO_CACHE_PERSISTENT": "0", "XE_STAND_IN_DEVICES": str(self.devices),
                         "XE_STAND_IN_LOG": str(self.log), "LD_PRELOAD": str(stand_in())}
        xprof.env["XPROF_TRIAL_SECONDS"] = "600"

    def run_bare(self, *app):
        """The stack comes from Debian's unstable suite, and a later one may need more of the stand-in than it has."""
        done = subprocess.run(app, env={**self.xprof.env, **self.settings}, cwd=self.xprof.dir, capture_output=True,
                              text=True, timeout=self.xprof.hang_seconds)
        if done.returncode != 0:
            pytest.skip(f"on this version of Intel's driver, the app gives {done.returncode} without xprof: "
                        f"{done.stdout[-200:]}{done.stderr[-200:]}")
        return done

    def profile(self, *words):
        """The words are further options, and the app."""
        self.log.unlink(missing_ok=True)
        settings = [word for name, value in self.settings.items() for word in ("-env", f"{name}={value}")]
        return self.xprof(*GPU, "-return-app-exitcode", *settings, *words)

    def logged(self, kind):
        """The fields of the lines of that kind which the last profiled run has logged. See stand_in.h."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [line.split()[1:] for line in lines if line.split()[0] == kind]
