"""The tracers of an ordinary build load on CentOS 7's glibc."""
import json
import re
import shutil

import pytest

from harness import BUILD, build, run
from old_toolchains import glibc_2_17
from runtimes import itt_flags

ARCHITECTURES = pytest.mark.parametrize("architecture", ["x86_64", "aarch64"])
TRACERS = ["libxprof-tracer.so", "libxprof-preload.so", "xprof-probe"]


def gather_libraries(xprof, architecture):
    """Returns a directory with just the old libraries in it, and the loader as ld.so."""
    sysroot, libgcc = glibc_2_17(architecture)
    directory = xprof.dir / "glibc"
    directory.mkdir()
    for name in ("libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"):
        shutil.copy(sysroot / "lib64" / name, directory)
    shutil.copy(sysroot / "lib64/ld-2.17.so", directory / "ld.so")
    shutil.copy(libgcc, directory)
    return directory


def through_loader(directory):
    return [f"{directory}/ld.so", "--inhibit-cache", "--library-path", directory]


def build_for_glibc_2_17(source, architecture, *flags):
    sysroot, _ = glibc_2_17(architecture)
    parts = [f"usr/lib64/{name}" for name in ("crt1.o", "crti.o", "libc_nonshared.a", "crtn.o")]
    parts += ["lib64/libdl.so.2", "lib64/libpthread.so.0", "lib64/librt.so.1", "lib64/libc.so.6", "lib64/ld-2.17.so"]
    return build(source, *flags, "-nostdlib", "-no-pie", *(str(sysroot / part) for part in parts),
                 compiler=f"{architecture}-linux-gnu-gcc")


@ARCHITECTURES
@pytest.mark.parametrize("name", TRACERS)
def test_no_newer_version_is_asked_for(architecture, name):
    described = run("readelf", "--version-info", "--dynamic", BUILD / "libexec/xprof" / architecture / name)
    assert max(int(minor) for minor in re.findall(r"Name: GLIBC_2\.(\d+)", described)) <= 17
    assert "RUNPATH" not in described and "RPATH" not in described


def test_both_libraries_and_the_probe_load_on_the_card(xprof, card):
    libraries = gather_libraries(xprof, "aarch64")
    shutil.copy(build_for_glibc_2_17("tracer_user.c", "aarch64"), libraries)
    shutil.copy(BUILD / "libexec/xprof/aarch64/xprof-probe", libraries)
    run("tar", "-C", xprof.dir, "-cf", xprof.dir / "glibc.tar", "glibc")
    with open(xprof.dir / "glibc.tar", "rb") as archive:
        card.shell("tar -C /tmp -x", stdin=archive)

    loader = " ".join(through_loader("/tmp/glibc"))
    script = f"{loader} /tmp/glibc/tracer_user; LD_BIND_NOW=1 {loader} /tmp/glibc/xprof-probe; echo $?"
    done = xprof(*card.options(), "-collect", "gpu-hotspots", "-no-summary", "--", "sh", "-c", script)
    card.shell("rm -r /tmp/glibc")
    assert done.out == "glibc 2.17, tracing 1\n0\n" and "preloaded" not in done.err


def test_both_libraries_and_the_probe_load_here(xprof):
    loader = through_loader(gather_libraries(xprof, "x86_64"))
    app = build_for_glibc_2_17("tracer_user.c", "x86_64")
    done = xprof("-collect", "gpu-hotspots", "-no-summary", "-return-app-exitcode", *loader, app)
    assert done.out == "glibc 2.17, tracing 1\n" and "preloaded" not in done.err
    run(*loader, BUILD / "libexec/xprof/x86_64/xprof-probe", env={"LD_BIND_NOW": "1"})


def test_tasks_beside_threads_and_forks_are_counted_exactly(xprof):
    app = build_for_glibc_2_17("awkward_tasks.c", "x86_64", *itt_flags())
    loader = through_loader(gather_libraries(xprof, "x86_64"))
    marked = json.loads(xprof("-no-summary", "-return-app-exitcode", *loader, app, "fork").out)
    counted = {row["Task"]: row["Task Count"] for row in xprof.rows("hotspots", "-group-by", "task") if row["Task Count"]}
    assert marked["awkward"] and counted == marked
