"""The old compilers and C libraries that install/old-toolchains adds."""
import platform

import pytest

from runtimes import EXTRA


def installed(folder, pattern):
    if platform.machine() != "x86_64":
        pytest.skip("the old toolchains run on x86-64")
    found = next((EXTRA / folder).glob(pattern), None)
    if found is None:
        pytest.skip(f"{folder} is not installed; install/old-toolchains adds it")
    return found


def old_tool(name):
    """Of GCC 7.5 and its binutils, which build for x86-64 with glibc 2.12."""
    return installed("old-gcc", f"bin/x86_64-conda-linux-gnu-{name}")


def old_sysroot():
    return installed("old-gcc", "*/sysroot")


def k1om_tool(name):
    """Of binutils 2.33, which still know Knights Corner."""
    return installed("k1om-binutils", f"bin/*-linux-gnu-{name}")


def glibc_2_17(architecture):
    """Its sysroot, and a libgcc_s that fits it."""
    folder = f"glibc-2.17-{architecture}"
    return installed(folder, "*/sysroot"), installed(folder, "lib/libgcc_s.so.1")
