"""Building for Knights Corner, and the host's side of it.

Intel's SDK is in no package. So an old GCC for x86-64 takes its place, laid out as the SDK is.
"""
import os
import re
import shlex
import shutil

import pytest

from harness import ROOT, WORKLOADS, build, restricted, run
from old_toolchains import k1om_tool, old_sysroot, old_tool
from runtimes import itt_flags

PROGRAMS = "sysroots/x86_64-mpsssdk-linux/usr/bin/k1om-mpss-linux"
SOURCE = WORKLOADS / "knights_corner.c"


def write_program(sdk, name, script):
    program = sdk / PROGRAMS / f"k1om-mpss-linux-{name}"
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)


def make_moved_sdk(sdk):
    """Like the real compiler, this one has a sysroot built in that is no longer there. The binutils note each use."""
    write_program(sdk, "g++", f'exec {old_tool("g++")} --sysroot=/opt/mpss/gone "$@"')
    for name in ("as", "ld", "ar", "ranlib"):
        write_program(sdk, name, f'echo {name} >>{shlex.quote(str(sdk))}/used; exec {old_tool(name)} "$@"')
    (sdk / "sysroots/k1om-mpss-linux").symlink_to(old_sysroot())


def make_sdk_that_refuses(sdk, gcc_version, complaint):
    write_program(sdk, "g++", f'case "$*" in *-dumpversion) echo {gcc_version} ;; *) echo {complaint} >&2; exit 1 ;; esac')


def configure(tree, sdk):
    return run("cmake", "-S", ROOT, "-B", tree, "-G", "Ninja", "-DXPROF_AGENT_ARCHITECTURES=k1om", "-DXPROF_WERROR=ON",
               "-DXPROF_AGENT_BUILD_TYPE=None", env={**os.environ, "MPSS_SDK": str(sdk)})


@pytest.fixture(scope="module")
def tree(module_xprof):
    return module_xprof.dir / "build"


@pytest.mark.parametrize("version, gcc_version, complaint, note", [
    ("3.3", "4.7.0", "unrecognized option -std=c++14", "is GCC 4.7.0, and the agent needs GCC 5 or later"),
    ("3.6.1", "5.1.1", "cannot find -lstdc++", "cannot make a static C++14 program (cannot find -lstdc++)")])
def test_an_unfit_sdk_is_skipped_with_a_note(xprof, tree, version, gcc_version, complaint, note):
    make_sdk_that_refuses(xprof.dir / version, gcc_version, complaint)
    said = configure(tree, xprof.dir / version)
    assert re.search(f"Agent for k1om: skipped, because .* {re.escape(note)}; install the SDK of MPSS 3.6 or later", said)
    assert "agent_k1om" not in (tree / "build.ninja").read_text()


@pytest.fixture(scope="module")
def old_agent(module_xprof, tree):
    """The directory of an agent and its tracers, built by the newest of three SDKs that were unpacked by hand."""
    unpacked = module_xprof.dir / "my sdks"
    for version in ("3.3", "3.9"):
        make_sdk_that_refuses(unpacked / "opt/mpss" / version, "4.7.0", "too old")
    newest = unpacked / "opt/mpss/3.10"
    make_moved_sdk(newest)

    assert f"MPSS SDK: {newest}\n" in configure(tree, unpacked)
    run("cmake", "--build", tree, "--target", "agent_k1om")
    assert {"as", "ld", "ar"} <= set((newest / "used").read_text().split())
    return tree / "libexec/xprof/k1om"


@pytest.fixture
def with_old_agent(xprof, old_agent):
    """The stand-in compiler makes x86-64 code, so its agent takes the place of this machine's."""
    shutil.copytree(old_agent, xprof.install() / "x86_64", dirs_exist_ok=True)
    return xprof


def test_the_agent_is_of_gcc_7_and_for_linux_2_6(old_agent):
    described = run("readelf", "--notes", "--string-dump=.comment", old_agent / "xprof-agent")
    assert "ABI: 2.6." in described and "7.5.0" in described


@pytest.mark.parametrize("kernel", [None, "2.6.38"])
def test_the_old_agent_passes_the_self_test(with_old_agent, kernel):
    assert "FAIL" not in with_old_agent("-self-test", *(restricted(kernel) if kernel else [])).out


@pytest.mark.parametrize("driver", ["perf", "ptrace"])
def test_the_old_agent_follows_threads_forks_and_execs(with_old_agent, driver):
    printed = with_old_agent("-no-summary", "-knob", f"driver={driver}", build("family.c")).out
    stacks = with_old_agent.stacks()
    members = [line.split()[0] for line in printed.splitlines()]
    assert len(members) == 4 and all(stacks.under(member) > 0 for member in members)
    summary = with_old_agent.summary()
    assert summary["Incomplete Stacks"] <= 0.01 * summary["Sample Count"]


def test_the_old_tracer_counts_tasks(with_old_agent):
    with_old_agent("-no-summary", "-return-app-exitcode", build("phases.c", *itt_flags()), "2", data=b"apbra")
    assert {row["Task"]: row["Task Count"] for row in with_old_agent.rows("hotspots", "-group-by", "task")}["a"] == 2


@pytest.fixture
def k1om_program(xprof):
    """Knights Corner has neither SSE nor conditional moves, and its assembler refuses them."""
    program = xprof.dir / "for-card/knights_corner"
    program.parent.mkdir()
    run(old_tool("gcc"), "-S", "-g", "-O1", "-mno-sse", "-fno-if-conversion", "-fno-if-conversion2", "-fno-pie", SOURCE,
        "-o", f"{program}.s")
    run(k1om_tool("as"), "-march=k1om", f"{program}.s", "-o", f"{program}.o")
    run(k1om_tool("ld"), "-m", "elf_k1om", "--build-id", "--eh-frame-hdr", "--entry=begin", f"{program}.o", "-o", program)
    assert "Intel K1OM" in run("readelf", "--file-header", program)
    return program


def test_names_lines_and_code_come_from_a_true_k1om_executable(xprof, k1om_program):
    """The samples are of a stripped copy that calls itself x86-64, so that this machine runs it."""
    runnable = xprof.dir / "knights_corner"
    run(k1om_tool("strip"), k1om_program, "-o", runnable)
    run("elfedit", "--output-mach=x86_64", runnable)
    xprof(runnable)
    assert xprof.stacks().under("square_often") == 0

    xprof("-finalize", "-search-dir", k1om_program.parent)
    assert xprof.stacks().share("begin", "compute", "square_often") > 0.9
    hot_line = next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1) if "The hot line" in text)
    lines = xprof.rows("hotspots", "-group-by", "source-line")
    assert lines[0]["Source File"].endswith(SOURCE.name) and lines[0]["Source Line"] in (hot_line - 1, hot_line)

    rows = xprof.rows("hotspots", "-source-object", "function=square_often", "-group-by", "address")
    listing = [row["Assembly"] for row in rows if row["Assembly"]]
    assert any(text.startswith("imul") for text in listing)
    assert [text for text in listing if "zmm" in text] == ["vaddpd zmm0, zmm0, zmm1"]


def test_a_k1om_executable_is_not_started_here(xprof, k1om_program):
    xprof.refuses(k1om_program, status=3, saying=["k1om", "-target"])
