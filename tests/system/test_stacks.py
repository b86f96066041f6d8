"""Every kind of frame and of binary gives the expected chain of names, at any depth."""
import contextlib
import functools
import os
import pathlib
import platform
import re
import shutil
import subprocess

import pytest

from harness import WORKLOADS, build, needs_root, restricted, run, wait_until
from runtimes import itt_flags
from servers import Card, free_port, listens

PLAIN = "main;plain;inlined;leaf"
NO_DWARF = "main;plain;leaf"
NO_EH_FRAME = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")


def frames(kind, *flags, **options):
    return lambda directory: [build("frames.c", *flags, **options), kind]


def reworked(script, *flags, options=()):
    """A copy of the program, named app, after a shell script has been at it."""
    def prepare(directory):
        shutil.copy(build("frames.c", *flags), directory / "app")
        run("bash", "-ec", script, cwd=directory)
        return [*options, "./app", "plain"]
    return prepare


SPLIT_OFF = "mkdir -p far; objcopy --only-keep-debug app far/app.dbg; strip app; "
BY_BUILD_ID = SPLIT_OFF + r"""id=$(readelf -n app | sed -n 's/.*Build ID: //p')
    mkdir -p far/.build-id/${id:0:2}; mv far/app.dbg far/.build-id/${id:0:2}/${id:2}.debug"""
MINI = SPLIT_OFF + "strip -g far/app.dbg; xz far/app.dbg; objcopy --add-section .gnu_debugdata=far/app.dbg.xz app"

# Each pattern is of whole frames in a row.
KINDS = {
    "vdso": (frames("vdso"), r"main;vdso;clock_seconds;\w*clock_gettime;.*"),
    "signal handler": (frames("signalled"), "main;signalled;take_signal;.*;handler;leaf"),
    "alternate stack": (frames("other_stack", "-DSECONDS=0.6"), "main;other_stack;take_signal;.*;handler;leaf"),
    "prologues": (frames("short_calls"), "main;short_calls"),
    "realigned": (frames("realigned"), "main;realigned;aligned_and_variable;leaf"),
    "huge frame": (frames("huge", "-DSECONDS=0.6"), "main;huge;leaf"),
    "untouched pages": (frames("lasting_gap", "-DSECONDS=3"), "main;lasting_gap;untouched;leaf"),
    "assembly": (frames("assembly"), "main;assembly;bare_assembly;leaf"),
    "swapped context": (frames("swapped"), "plain;inlined;leaf"),
    "openmp": (frames("parallel", "-fopenmp"), r"parallel[^;]*;inlined;leaf"),
    "clones": (frames("clones"), "main;clones;split;leaf"),
    "clones without dwarf": (frames("clones", "-g0"), "main;clones;split;leaf"),
    "debug_frame": (frames("plain", *NO_EH_FRAME), PLAIN),
    "compressed debug_frame": (frames("plain", "-gz", *NO_EH_FRAME), PLAIN),
    "debug_frame on the host": (reworked(BY_BUILD_ID, *NO_EH_FRAME, options=["-search-dir", "far"]), PLAIN),
    "static": (frames("plain", "-static"), PLAIN),
    "musl": (frames("plain", compiler="musl-gcc"), PLAIN),
    "static musl": (frames("plain", "-static", compiler="musl-gcc"), PLAIN),
    "not pie": (frames("plain", "-no-pie"), PLAIN),
    **{name: (frames("plain", f"-fuse-ld={name}"), PLAIN) for name in ("bfd", "gold", "lld", "mold")},
    "clang, no aranges": (frames("plain", compiler="clang"), PLAIN),
    "dwarf 4": (frames("plain", "-gdwarf-4"), PLAIN),
    "dwarf 5": (frames("plain", "-gdwarf-5"), PLAIN),
    "split dwarf": (frames("plain", "-gsplit-dwarf"), PLAIN),
    "compressed": (frames("plain", "-gz"), PLAIN),
    "no build id": (frames("plain", "-Wl,--build-id=none"), PLAIN),
    "stripped": (reworked("strip app"), "func@0x[0-9a-f]+;func@0x[0-9a-f]+;func@0x[0-9a-f]+"),
    "debuglink": (reworked(SPLIT_OFF + "mv far/app.dbg .; objcopy --add-gnu-debuglink=app.dbg app"), PLAIN),
    "build-id directory": (reworked(BY_BUILD_ID, options=["-search-dir", "far"]), PLAIN),
    "dwz": (reworked('cp app twin; dwz -m "$PWD/common" app twin; test -s common'), PLAIN),
    "minidebuginfo": (reworked(MINI), NO_DWARF),
    "c++": (lambda _: [build("maze.cpp"), "1500"], r"main;Visit<\d+ul>;.*"),
    "fortran": (lambda _: [build("physics.f90", "-fopenmp", "-fno-inline", compiler="gfortran"), "30"], "solver::relax"),
    "rust": (lambda directory: [run("rustc", "-g", "-O", WORKLOADS / "generic.rs", cwd=directory) or "./generic"],
             "generic::main;generic::engine::turn"),
}


def matching(stacks, pattern):
    return sum(weight for stack, weight in stacks.items() if re.search(f"(^|;){pattern}(;|$)", ";".join(stack)))


def check_chain(xprof, pattern, least=0.75):
    stacks = xprof.stacks()
    assert matching(stacks, pattern) >= least * stacks.total(), sorted(stacks.items(), key=lambda item: -item[1])[:4]
    assert stacks.share("[Skipped stack frame(s)]") < 0.08


@pytest.mark.parametrize("kind", KINDS)
def test_kinds(xprof, kind):
    prepare, pattern = KINDS[kind]
    xprof.env["OMP_WAIT_POLICY"] = "passive"
    xprof(*prepare(xprof.dir))
    check_chain(xprof, pattern)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the workload decodes x86-64 stubs")
def test_stubs_have_their_targets_name_and_a_whole_stack(xprof):
    xprof(build("stub.c", "-Wl,-z,lazy"))
    stacks = xprof.stacks()
    assert stacks.under("main", "calls_stub", "strlen@plt") == stacks.under("strlen@plt") > 0.9 * stacks.total()


def test_prologues_and_epilogues_have_a_whole_stack(xprof):
    xprof("-knob", "sampling-interval=0.1", build("frames.c"), "short_calls")
    stacks = xprof.stacks()
    assert stacks.under("main", "short_calls", "saves_registers") == stacks.under("saves_registers") > 0


@pytest.fixture(scope="module")
def newer_card(module_xprof):
    card = Card(module_xprof.dir / "card", XPROF_CARD_CPU="max,pauth-impdef=on,sve=off")
    assert " paca " in card.shell("cat /proc/cpuinfo")
    yield card
    card.stop()


@pytest.mark.parametrize("kind, flags, pattern", [
    ("plain", ["-mbranch-protection=pac-ret+leaf"], PLAIN), ("assembly", [], "main;assembly;bare_assembly;leaf"),
    ("signalled", [], "main;signalled;take_signal;.*;handler;leaf"),
    ("realigned", [], "main;realigned;aligned_and_variable;leaf")])
def test_kinds_on_a_card_with_pointer_authentication(xprof, newer_card, kind, flags, pattern):
    xprof(*newer_card.options(), build("frames.c", "-DSECONDS=0.6", *flags, cross=True), kind)
    check_chain(xprof, pattern)


def test_a_function_without_a_symbol_never_takes_its_neighbours_name(xprof):
    app = xprof.copy(build("frames.c", "-g0"))
    address = int(re.search(r"(\w+) T leaf", run("nm", app))[1], 16)
    run("objcopy", "--strip-symbol=leaf", app)
    xprof(app, "plain")
    check_chain(xprof, f"main;plain;func@{address:#x}")


@pytest.mark.parametrize("level", ["-g1", "-g"])
def test_instances_for_local_types_keep_their_own_names(xprof, level):
    xprof(build("lambdas.cpp", level))
    for own, other in (("First", "Second"), ("Second", "First")):
        stacks = xprof.stacks()
        assert matching(stacks, f"main;Apply<{own}[^;]*") + matching(stacks,
                                                                     f"main;{own};Apply<{own}[^;]*") > 0.4 * stacks.total()
        assert matching(stacks, f"Apply<{own}.*{other}.*") == 0


def test_finalizing_again_finds_better_symbols_and_moved_sources(xprof):
    (xprof.dir / "old").mkdir()
    for name in ("frames.c", "burn.h"):
        shutil.copy(WORKLOADS / name, xprof.dir / "old")
    run("bash", "-ec", "gcc -O2 -g old/frames.c -o app; mkdir -p far/down; cp app far/down; strip app; mv old new", cwd=xprof.dir)
    assert "Symbols are missing" in xprof("./app", "plain").err
    xprof("-finalize", "-search-dir", "all:rp=far")
    check_chain(xprof, PLAIN)
    source = ["-R", "hotspots", "-source-object", "function=leaf"]
    assert "was not found" in xprof(*source).err
    os.utime(xprof.dir / "new/frames.c", (2e9, 2e9))
    xprof("-finalize", "-search-dir", "far/down", "-source-search-dir", "new")
    done = xprof(*source)
    assert "BURN(SECONDS)" in done.out and "newer than its binary" in done.err


@pytest.mark.skipif(platform.machine() != "x86_64", reason="makes the k1om file from an x86-64 one")
def test_symbols_come_from_a_k1om_file(xprof):
    whole = bytearray(xprof.copy(build("frames.c")).read_bytes())
    run("strip", xprof.dir / "frames")
    xprof("./frames", "plain")
    whole[18] = 181
    (xprof.dir / "mpss").mkdir()
    (xprof.dir / "mpss/frames").write_bytes(whole)
    xprof("-finalize", "-search-dir", "mpss")
    check_chain(xprof, PLAIN)


def test_debuginfod(xprof):
    command = reworked(SPLIT_OFF)(xprof.dir)
    port = free_port()
    # It cannot be told to listen on loopback alone, so its one file is served by Python.
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", xprof.dir / "app"))[1]
    (xprof.dir / "site/buildid" / build_id).mkdir(parents=True)
    (xprof.dir / "far/app.dbg").rename(xprof.dir / "site/buildid" / build_id / "debuginfo")
    with subprocess.Popen(["python3", "-m", "http.server", "-b", "127.0.0.1", "-d", xprof.dir / "site", str(port)],
                          stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: listens(port))
            xprof.env.update(DEBUGINFOD_URLS=f"http://127.0.0.1:{port}", no_proxy="127.0.0.1")
            xprof(*command)
        finally:
            server.kill()
    check_chain(xprof, PLAIN)


def check_depths(xprof, least=0.97):
    """The self-check of workloads/abyss.cpp. Returns the deepest depth."""
    stacks = xprof.stacks()
    depths = [0]
    for stack in stacks:
        bottom = next(filter(None, map(functools.partial(re.match, r"bottom<(\d), (\d)>"), stack[::-1])), None)
        if bottom and stack[0] != "[Skipped stack frame(s)]":
            depths.append(stack.count("descend"))
            assert depths[-1] % 5 == int(bottom[1]) and ("left", "right")[int(bottom[2])] in stack[:6]
    assert 1 - stacks.share("[Skipped stack frame(s)]") >= least
    return max(depths)


@pytest.mark.parametrize("depth, frame, step", [(1000, 128, 0), (1000, 1024, 200), (10000, 16, 30), (10000, 512, 0)])
def test_deep_stacks_are_whole_and_true(xprof, depth, frame, step):
    xprof(build("abyss.cpp", f"-DFRAME={frame}"), "1.5", str(depth), str(step))
    assert check_depths(xprof, 0.94) >= depth - 2 * step
    summary = xprof.summary()
    assert summary["CPU Time"] == pytest.approx(1.5, rel=0.15) and summary["Thread Hold Time"] > 0


def test_deep_stacks_of_an_ordinary_user_with_each_driver(xprof):
    app = [xprof.copy(build("abyss.cpp")), "1", "1000", "20"]
    xprof.become_ordinary_user()
    for options in ([], ["-knob", "driver=ptrace"]):
        xprof(*options, *app)
        check_depths(xprof, 0.94)


def test_deep_stacks_on_the_card(xprof, card):
    xprof(*card.options(), build("abyss.cpp", cross=True), "3", "1000", "20")
    check_depths(xprof, 0.9)


def test_stacks_that_cannot_be_completed_are_marked_and_counted(xprof):
    app = [build("abyss.cpp"), "0.3", "1000", "0"]
    assert "cannot be traced" in xprof(*restricted("no-ptrace"), *app).err
    assert xprof.stacks().share("[Skipped stack frame(s)]") > 0.9 and xprof.summary()["Incomplete Stacks"] > 200
    assert "size that was asked for" in xprof("-knob", "stack-size=4096", *app).err
    assert max(stack.count("descend") for stack in xprof.stacks()) < 40
    xprof(build("shares.c"), "0.2")
    assert "Thread Hold Time" not in xprof.summary()


def test_unwind_data_that_loops_gives_a_marked_stack_of_bounded_depth(xprof):
    xprof(build("frames.c"), "endless")
    stacks = xprof.stacks()
    assert stacks.share("[Skipped stack frame(s)]") > 0.75 and max(map(len, stacks)) < 50000


def test_a_moment_in_a_large_frame_does_not_get_a_thread_traced(xprof):
    xprof(build("frames.c"), "brief_gap")
    assert xprof.stacks().under("[Skipped stack frame(s)]") > 0 and "Thread Hold Time" not in xprof.summary()


def test_every_report_takes_any_depth_on_a_small_stack(xprof):
    small = {"wrapper": ["prlimit", "--stack=1048576"], "stdout": subprocess.DEVNULL}
    xprof(build("abyss.cpp", "-DFRAME=16"), "0.4", "100000", "0")
    assert check_depths(xprof, 0.5) == 100000
    for report in xprof("-R", "?").out.split():
        xprof("-R", report, *(["-format", "json"] if report == "top-down" else ["-limit", "2"] * (report == "callstacks")),
              **small)
    xprof("-R", "top-down", "-r", "r000hs", "-r", "r000hs", "-format", "json", **small)
    xprof(build("abyss.cpp"), "0.2", "10000", "0")
    xprof("-R", "top-down", "-column", "CPU Time:Self", "-format", "csv", **small)
    xprof("-R", "top-down", "-column", "CPU Time:Self", **small)


def test_libraries_that_take_turns_at_one_address(xprof):
    plugins = [build("spaces.c", "-shared", "-fPIC", f"-DPLUGIN={name}", name=f"{name}.so") for name in ("first", "other")]
    for driver in ("perf", "ptrace"):
        assert len(set(xprof("-knob", f"driver={driver}", build("spaces.c"), "plugins", *plugins).out.split())) == 1
        assert [xprof.stacks().share("enter", name) for name in ("first", "other")] == pytest.approx([0.5, 0.5], abs=0.15)


def test_thousands_of_short_threads(xprof):
    xprof("-knob", "sampling-interval=0.1", build("spaces.c"), "threads")
    stacks = xprof.stacks()
    assert xprof.summary()["Total Thread Count"] == 3001
    assert stacks.under("start_thread", "brief") == stacks.under("brief") > stacks.total() / 3


@pytest.mark.parametrize("replacement", [[], ["frames"]], ids=["deleted", "replaced"])
def test_a_binary_that_goes_away(xprof, where, replacement):
    xprof.copy(build("frames.c"))
    xprof(*where, "-app-working-dir", xprof.dir, xprof.copy(build("spaces.c")), "vanish", *replacement)
    check_chain(xprof, "main;after_deletion", 0.6)


@needs_root
def test_reused_process_ids(xprof):
    programs = [build("frames.c", "-no-pie", f"-Dleaf={name}", name=name) for name in ("first", "other")]
    done = xprof(build("spaces.c"), "ids", *programs, wrapper=["unshare", "--pid", "--fork", "--mount-proc"])
    assert len(set(done.out.split())) == 1
    rows = xprof.rows("hotspots", "-group-by", "process,function", "-limit", "2")
    assert {(row["Process"], row["Function"]) for row in rows} == {("first", "first"), ("other", "other")}


@needs_root
def test_another_mount_namespace(xprof):
    decoy = xprof.copy(build("shares.c"))
    xprof("unshare", "--mount", "sh", "-c", f"mount --bind {build('frames.c')} {decoy} && exec {decoy} plain")
    check_chain(xprof, PLAIN)


def test_kernel_modules_have_their_own_names(xprof, card):
    loaded = {line.split()[0] for line in card.shell("cat /proc/modules").splitlines()}
    xprof(*card.options(), "-analyze-system", "head", "-c", "6000000", "/dev/zero", stdout=subprocess.DEVNULL)
    assert loaded & {row["Module"].strip("[]").removesuffix(".ko") for row in xprof.rows("hotspots", "-group-by", "module")}


@pytest.mark.parametrize("way", ["map", "dump", "itt"])
def test_generated_code(xprof, where, way):
    flags = itt_flags() if way == "itt" else ()
    pid = xprof(*where, "-app-working-dir", xprof.dir, build("generator.c", *flags), way).out.strip()
    with contextlib.suppress(FileNotFoundError):
        pathlib.Path(f"/tmp/perf-{pid}.map").unlink()
    stacks = xprof.stacks()
    assert [stacks.share("main", f"{name} script") for name in ("first", "second")] == pytest.approx([0.75, 0.25], abs=0.05)
    row = xprof.rows("hotspots", "-group-by", "module,source-line")[0]
    assert (row["Module"], row["Source Line"]) == ("[Dynamic code]", 42 if way == "itt" else None)
