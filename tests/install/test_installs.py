"""The three ways to install, each used by an ordinary user in a root file system that has nothing else.

These need root, for chroot and mounts. .ci/run makes the package and the tarball first.
"""
import os
import pathlib
import platform
import re
import shutil
import subprocess
import sys
import tempfile

import pytest

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "system"))

from harness import BUILD, NOBODY, ROOT, build, run  # noqa: E402
from runtimes import opencl_app  # noqa: E402
from servers import Card  # noqa: E402

MOUNTS = """mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"; mount --rbind /sys "$0/sys"
            mount --bind -o ro "$0/opt" "$0/opt"; exec chroot --userspec="$1" "$0" /bin/sh -ec "$2" """


class Root:
    def __init__(self, path, card):
        self.path = path
        self.card = card

    def shell(self, script, user=NOBODY):
        return run("unshare", "--mount", "sh", "-ec", MOUNTS, self.path, f"{user}:{user}", f"cd $HOME; {script}",
                   env={"HOME": "/home/user", "PATH": "/usr/bin:/bin:/usr/sbin", "DEBIAN_FRONTEND": "noninteractive"},
                   stdin=subprocess.DEVNULL)

    def make_home(self):
        home = self.path / "home/user"
        shutil.rmtree(home, ignore_errors=True)
        (home / ".ssh").mkdir(parents=True)
        config = self.card.config.read_text()
        for path in set(re.findall(r'(?:IdentityFile|KnownHostsFile) "?(/[^"\n]+)', config)) - {"/dev/null"}:
            config = config.replace(path, f"/home/user/.ssh/{pathlib.Path(shutil.copy(path, home / '.ssh')).name}")
        (home / ".ssh/config").write_text(config)
        for file in (build("shares.c", "-static"), build("shares.c", cross=True, name="for-card"), *opencl_app()):
            shutil.copy(file, home)
        run("chown", "-R", f"{NOBODY}:{NOBODY}", home)

    def check_profile(self, xprof, target, app):
        self.make_home()
        assert "FAIL" not in self.shell(f"{xprof} -self-test {target}")
        assert "main;heavy_caller;shared_leaf" in self.shell(f"{xprof} {target} {app} 0.3; {xprof} -R folded")

    def check_here(self, xprof):
        self.check_profile(xprof, target="", app="./shares")

    def check(self, xprof):
        self.check_here(xprof)
        self.check_profile(xprof, target="-target mic0", app="./for-card")
        listing = self.shell(f"{xprof} -R hotspots -source-object function=shared_leaf -group-by address")
        assert re.search(r"b\.ne 0x\w+ <\.L\d>", listing), listing

    def check_opencl(self, xprof):
        self.make_home()
        report = self.shell(f"{xprof} -c gpu-hotspots -no-summary ./opencl regions.cl regions 100; "
                            f"{xprof} -R hotspots -group-by computing-task")
        assert re.search(r"^regions .*\ds ", report, re.M)


@pytest.fixture(scope="module")
def work():
    with tempfile.TemporaryDirectory(prefix="xprof-install-") as name:
        yield pathlib.Path(name)


@pytest.fixture(scope="module")
def card(work):
    booted = Card(work / "card")
    yield booted
    booted.stop()


@pytest.fixture(scope="module")
def minimal(work, card):
    """This machine's distribution, from its own sources, with nothing but apt."""
    sources = [path for path in pathlib.Path("/etc/apt").glob("sources.list*/*") if path.stem in ("debian", "ubuntu")]
    settings = [f"--aptopt={path}" for path in pathlib.Path("/etc/apt/apt.conf.d").iterdir()
                if "Acquire::http" in path.read_text()]
    run("mmdebstrap", "--quiet", "--variant=apt", *settings, platform.freedesktop_os_release()["VERSION_CODENAME"],
        work / "minimal", *(sources or ["/etc/apt/sources.list"]))
    return Root(work / "minimal", card)


def unpack_tarball(root):
    (root.path / "opt/moved elsewhere").mkdir(parents=True)
    run("tar", "-C", root.path / "opt/moved elsewhere", "--strip-components=1", "-xf", next(BUILD.glob("xprof-*.tar.gz")))
    return (root.path / "opt/moved elsewhere").rename(root.path / "opt/moved")


def test_the_tarball_runs_on_glibc_2_17_alone(work, card):
    old = Root(work / "old", card)
    prefix = unpack_tarball(old)
    for file in [prefix / "bin/xprof", prefix / "libexec/xprof-llvm.so", *prefix.glob("lib/*"),
                 *prefix.glob(f"libexec/xprof/{platform.machine()}/*")]:
        assert all(int(minor) <= 17 for minor in re.findall(r"Name: GLIBC_2\.(\d+)", run("readelf", "-V", file))), file
    assert {path.parent.name for path in prefix.glob("libexec/xprof/*/xprof-agent")} >= {"x86_64", "aarch64", "riscv64"}
    sysroot = next(BUILD.glob("portable/tools/*/sysroot"))
    shutil.copytree(sysroot / "lib64", old.path / "lib64", symlinks=True, ignore=shutil.ignore_patterns("*.a", "locale", "gconv"))
    for name in ("bin", "etc", "proc", "dev", "sys", "tmp"):
        (old.path / name).mkdir()
    (old.path / "tmp").chmod(0o1777)
    (old.path / "etc/passwd").write_text(f"user:x:{NOBODY}:{NOBODY}::/home/user:/bin/sh\n")
    shutil.copy("/bin/busybox", old.path / "bin")
    for applet in ("sh", "ls"):
        (old.path / "bin" / applet).symlink_to("busybox")
    old.check("/opt/moved/bin/xprof")
    assert "2.17" in old.shell("/lib64/libc.so.6")
    loaded = run("bash", "-c", f"source /usr/share/modules/init/bash; module use {prefix}/share/modulefiles; "
                               "module load xprof; command -v xprof")
    assert loaded.strip() == str(prefix / "bin/xprof")


def test_the_package_the_tarball_and_a_clone(work, minimal):
    unpack_tarball(minimal)
    minimal.check("/opt/moved/bin/xprof")

    package = shutil.copy(next(BUILD.glob("xprof_*.deb")), minimal.path / "tmp/xprof.deb")
    assert not re.search("qemu|python|clang|dropbear|cross|-dev", run("dpkg-deb", "-f", package, "Depends"))
    minimal.shell("apt-get -qq update; apt-get -qq install -y --no-install-recommends /tmp/xprof.deb", user=0)
    minimal.check("xprof")
    assert {"/usr/share/man/man1/xprof.1",
            "/usr/share/bash-completion/completions/xprof"} <= set(minimal.shell("dpkg -L xprof").split())

    run("git", "clone", "-q", f"file://{ROOT}", work / "clone")
    # The package has shown the optimised command and the cross compilers' agents, which would take minutes to build again.
    settings = f"-DCMAKE_BUILD_TYPE=None -DXPROF_PRECOMPILE=ON -DXPROF_AGENT_ARCHITECTURES={platform.machine()}"
    run("sh", "-ec", f"cmake -B build {settings}; cmake --build build -j {os.cpu_count()}; "
                     "cmake --install build --prefix ../installed", cwd=work / "clone", env={**os.environ, "CXX": "clang++"})
    shutil.rmtree(work / "clone")
    (work / "installed").rename(minimal.path / "opt/cloned")
    minimal.check_here("/opt/cloned/bin/xprof")

    minimal.shell("apt-get -qq install -y --no-install-recommends pocl-opencl-icd ocl-icd-libopencl1", user=0)
    for xprof in ("xprof", "/opt/moved/bin/xprof", "/opt/cloned/bin/xprof"):
        minimal.check_opencl(xprof)


def test_a_plain_build_says_what_it_left_out(work):
    (work / "path").mkdir()
    for program in pathlib.Path("/usr/bin").iterdir():
        if not re.match(r"(aarch64|riscv64|x86_64)-linux-gnu-g\+\+|python|node", program.name):
            (work / "path" / program.name).symlink_to(program)
    said = run("cmake", "-S", ROOT, "-B", work / "plain",
               "-DCMAKE_IGNORE_PATH=/usr/bin;/bin", env={"PATH": str(work / "path")})
    assert said.count(": skipped, because") == 3 and "Tests: left out" in said
