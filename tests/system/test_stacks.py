"""Every kind of frame and of binary gives the expected chain of names, at any depth."""
import contextlib
import functools
import itertools
import os
import pathlib
import platform
import re
import shutil
import subprocess

import pytest

from harness import WORKLOADS, assert_cpu_time, assert_share, build, needs_root, restricted, run, wait_until
from machines import (DRIVERS, SKIPPED, Machine, assert_always_under, assert_never_wrong, heaviest, matching, samples_under,
                      whole_share_of_stops)
from runtimes import itt_flags
from servers import free_port, listens

PLAIN = "main;plain;inlined;leaf"
NO_DWARF = "main;plain;leaf"
MOST_CUT_SHARE = 0.06  # Of a deep thread's time.
NO_EH_FRAME = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")


def built(machine, source, *flags, **options):
    """The card needs less time for as many samples, since its start-up is short by its own clock."""
    shorter = ["-DSECONDS=0.05"] if machine.card and not any("SECONDS" in flag for flag in flags) else []
    return machine.build(source, *flags, *shorter, **options)


def frames(kind, *flags, **options):
    return lambda machine: [built(machine, "frames.c", *flags, **options), kind]


def reworked(script, *flags, options=()):
    """A copy of the program, named app, after a shell script has been at it."""
    def prepare(machine):
        shutil.copy(built(machine, "frames.c", *flags), machine.xprof.dir / "app")
        run("bash", "-ec", re.sub(r"\b(objcopy|strip) ", rf"{machine.tool_prefix}\1 ", script), cwd=machine.xprof.dir)
        return [*options, "./app", "plain"]
    return prepare


def rust(machine):
    run("rustc", "-g", "-O", WORKLOADS / "generic.rs", cwd=machine.xprof.dir)
    return ["./generic"]


SPLIT_OFF = "mkdir -p far; objcopy --only-keep-debug app far/app.dbg; strip app; "
BY_BUILD_ID = SPLIT_OFF + r"""id=$(readelf -n app | sed -n 's/.*Build ID: //p')
    mkdir -p far/.build-id/${id:0:2}; mv far/app.dbg far/.build-id/${id:0:2}/${id:2}.debug"""
MINI = SPLIT_OFF + "strip -g far/app.dbg; xz far/app.dbg; objcopy --add-section .gnu_debugdata=far/app.dbg.xz app"

# Each pattern is of whole frames in a row.
KINDS = {
    "signal handler": (frames("signalled"), "main;signalled;take_signal;.*;handler;leaf"),
    "alternate stack": (frames("other_stack", "-DSECONDS=0.6"), "main;other_stack;take_signal;.*;handler;leaf"),
    "prologues": (frames("short_calls"), "main;short_calls"),
    "realigned": (frames("realigned"), "main;realigned;aligned_and_variable;leaf"),
    "huge frame": (frames("huge", "-DSECONDS=0.6"), "main;huge;leaf"),
    "untouched pages": (frames("lasting_gap", "-DSECONDS=1.2"), "main;lasting_gap;untouched;leaf"),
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
    "c++": (lambda machine: [machine.build("maze.cpp"), "100" if machine.card else "1500"], r"main;Visit<\d+ul>;.*"),
    "fortran": (lambda machine: [machine.build("physics.f90", "-fopenmp", "-fno-inline", compiler="gfortran"),
                                 "3" if machine.card else "30"], "solver::relax"),
    "rust": (rust, "generic::main;generic::engine::turn"),
}
# Where the toolchain for riscv64 leaves other things in the file.
ON_RISCV64 = {
    "stripped": "main;func@0x[0-9a-f]+;func@0x[0-9a-f]+",  # Its linker exports main.
    "split dwarf": NO_DWARF,  # GCC 12 gives every function a length of zero in the .dwo file, and Clang 14 makes none.
}
NOT_CROSS_COMPILED = {"musl", "static musl", "rust"}
BEYOND_THE_KERNELS_COPY = {"alternate stack", "huge frame", "untouched pages"}


def check_chain(xprof, pattern, least=0.75):
    stacks = xprof.stacks()
    assert matching(stacks, pattern) >= least * stacks.total(), heaviest(stacks)
    assert stacks.share(SKIPPED) < 0.08, heaviest(stacks)


@pytest.mark.parametrize("kind", KINDS)
def test_kinds(xprof, machine, kind):
    if machine.card and kind in NOT_CROSS_COMPILED:
        pytest.skip("Debian has the libraries for it only as packages of the foreign architecture")
    prepare, pattern = KINDS[kind]
    if machine.architecture == "riscv64":
        pattern = ON_RISCV64.get(kind, pattern)
    xprof.env["OMP_WAIT_POLICY"] = "passive"
    machine.profile(*prepare(machine))
    if machine.card or kind not in BEYOND_THE_KERNELS_COPY:
        check_chain(xprof, pattern)
        return
    assert_never_wrong(xprof.stacks(), "leaf", pattern)
    assert whole_share_of_stops(xprof, "leaf") == 1


@pytest.mark.clock
@pytest.mark.alone
@pytest.mark.parametrize("kind", sorted(BEYOND_THE_KERNELS_COPY))
def test_few_stacks_beyond_the_kernels_copy_are_cut_in_real_time(one_cpu, xprof, kind):
    prepare, pattern = KINDS[kind]
    xprof(*prepare(Machine(xprof)))
    check_chain(xprof, pattern)


def test_the_vdso(xprof, machine):
    machine.profile(*frames("vdso")(machine))
    if not machine.card:
        check_chain(xprof, r"main;vdso;clock_seconds;\w*clock_gettime;.*")
        return
    # The card's timer is exact to the instruction and falls into step with so short a loop, which moves the vDSO's share
    # between a half and four fifths. There the function has a name of its own, so each of its samples is judged.
    check_chain(xprof, "main;vdso")
    callers = r"main;vdso;(cpu_seconds;)?clock_seconds;\w*clock_gettime"
    in_vdso = "__(kernel|vdso)_clock_gettime"
    assert_always_under(xprof.stacks(), in_vdso, f"{callers};{in_vdso}")


@pytest.mark.parametrize("flags", [(), ("-g0", *NO_EH_FRAME),
                                   ("-g0", "-fno-omit-frame-pointer", "-DFRAME_POINTERS", *NO_EH_FRAME)],
                         ids=["tables", "no tables", "frame pointers"])
def test_prologues_and_epilogues_have_a_whole_stack(xprof, machine, flags):
    machine.profile("-knob", "sampling-interval=0.1", built(machine, "frames.c", *flags), "short_calls")
    assert_always_under(xprof.stacks(), "saves_registers", "main;short_calls;saves_registers")


def test_the_lazy_binder_has_a_whole_stack(xprof, machine):
    machine.profile("-knob", "sampling-interval=0.1", "-env", "LD_BIND_NOT=1", built(machine, "frames.c"), "short_calls")
    stacks = xprof.stacks()
    assert_always_under(stacks, "saves_registers", "main;short_calls;saves_registers")
    assert matching(stacks, "saves_registers;[^;]*;[^;]*") > 0, "no sample in what the binder calls"


@pytest.mark.parametrize("flags, pattern", [((), PLAIN), (("-g0", *NO_EH_FRAME), NO_DWARF)], ids=["tables", "no tables"])
def test_return_addresses_with_pointer_authentication(xprof, exact_card, flags, pattern):
    assert " paca " in exact_card.shell("cat /proc/cpuinfo")
    machine = Machine(xprof, exact_card)
    machine.profile(*frames("plain", "-mbranch-protection=pac-ret+leaf", *flags)(machine))
    check_chain(xprof, pattern)


def test_a_function_without_a_symbol_never_takes_its_neighbours_name(xprof, machine):
    app = xprof.copy(built(machine, "frames.c", "-g0"))
    address = int(re.search(r"(\w+) T leaf", run(f"{machine.tool_prefix}nm", app))[1], 16)
    run(f"{machine.tool_prefix}objcopy", "--strip-symbol=leaf", app)
    machine.profile(app, "plain")
    check_chain(xprof, f"main;plain;func@{address:#x}")


@pytest.mark.parametrize("level", ["-g1", "-g"])
def test_instances_for_local_types_keep_their_own_names(one_cpu, xprof, machine, level):
    machine.profile(machine.build("lambdas.cpp", level))
    stacks = xprof.stacks()
    for own, other in (("First", "Second"), ("Second", "First")):
        assert matching(stacks, f"main;({own};)?Apply<{own}[^;]*") > 0.4 * stacks.total()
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
    command = reworked(SPLIT_OFF)(Machine(xprof))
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


def check_depths(machine, driver="perf"):
    """The self-check of workloads/abyss.cpp. Returns the deepest depth."""
    stacks = machine.xprof.stacks()
    depths = [0]
    for stack in stacks:
        bottom = next(filter(None, map(functools.partial(re.match, r"bottom<(\d), (\d)>"), stack[::-1])), None)
        if bottom and stack[0] != SKIPPED:
            depths.append(stack.count("descend"))
            assert depths[-1] % 5 == int(bottom[1]) and ("left", "right")[int(bottom[2])] in stack[:6]
    if machine.card or driver == "ptrace":
        assert stacks.share(SKIPPED) <= MOST_CUT_SHARE
    else:
        assert whole_share_of_stops(machine.xprof, "descend") == 1
    return max(depths)


@pytest.mark.parametrize("depth, frame, step", [(1000, 128, 0), (1000, 1024, 200), (10000, 16, 30), (10000, 512, 0)])
def test_deep_stacks_are_whole_and_true(xprof, machine, depth, frame, step):
    machine.profile(machine.build("abyss.cpp", f"-DFRAME={frame}"), "1", str(depth), str(step))
    assert check_depths(machine) >= depth - 2 * step
    assert xprof.summary()["Thread Hold Time"] > 0


@pytest.mark.clock
@pytest.mark.alone
def test_deep_stacks_keep_their_time_and_few_are_cut(xprof):
    xprof(build("abyss.cpp"), "1.5", "1000", "0")
    summary = xprof.summary()
    # The stops come at four times the interval, and the workload looks at its clock only every 50 ms or so.
    assert_cpu_time("total", summary["CPU Time"], 1.5 + 0.025, 0.025 + 4 * summary["Sampling Interval"])
    assert xprof.stacks().share(SKIPPED) <= MOST_CUT_SHARE


@pytest.mark.parametrize("driver", DRIVERS)
def test_deep_stacks_through_code_without_tables(xprof, machine, driver):
    app = machine.build("abyss.cpp", "-g0", "-fno-omit-frame-pointer", "-fno-exceptions", *NO_EH_FRAME)
    machine.profile("-knob", f"driver={driver}", app, "0.4", "1000", "0")
    assert check_depths(machine, driver) == 1000


def test_no_stacks_are_cut_when_the_stops_get_rarer(xprof, exact_card):
    xprof(*exact_card.options(), build("abyss.cpp", "-DFIXED_WORK", cross=True), "0.1", "2000", "0")
    samples = samples_under(xprof, "descend")
    stops = [index for index, sample in enumerate(samples) if sample.is_stop]
    first_period_ns = samples[stops[0]].weight_ns
    changes = [(before, after) for before, after in itertools.pairwise(stops)
               if samples[after].weight_ns > samples[before].weight_ns]
    assert changes, "these stops are costly, so their rate should have fallen"
    for before, after in changes:
        cut_ns = sum(sample.weight_ns for sample in samples[before:after] if not sample.is_complete)
        assert cut_ns < first_period_ns / 2


def test_deep_stacks_of_an_ordinary_user_with_each_driver(xprof):
    app = [xprof.copy(build("abyss.cpp")), "1", "1000", "20"]
    xprof.become_ordinary_user()
    for driver in DRIVERS:
        xprof("-knob", f"driver={driver}", *app)
        check_depths(Machine(xprof), driver)


def test_stacks_that_cannot_be_completed_are_marked_and_counted(xprof):
    app = [build("abyss.cpp"), "0.3", "1000", "0"]
    assert "cannot be traced" in xprof(*restricted("no-ptrace"), *app).err
    assert xprof.stacks().share(SKIPPED) > 0.9 and xprof.summary()["Incomplete Stacks"] > 200
    assert "size that was asked for" in xprof("-knob", "stack-size=4096", *app).err
    assert max(stack.count("descend") for stack in xprof.stacks()) < 40
    xprof(build("shares.c"), "0.2")
    assert "Thread Hold Time" not in xprof.summary()


def test_unwind_data_that_loops_gives_a_marked_stack_of_bounded_depth(xprof, machine):
    machine.profile(*frames("endless")(machine))
    stacks = xprof.stacks()
    assert stacks.share(SKIPPED) > 0.75 and max(map(len, stacks)) < 50000


def test_a_moment_in_a_large_frame_does_not_get_a_thread_traced(xprof, machine):
    machine.profile(*frames("brief_gap")(machine))
    assert xprof.stacks().under(SKIPPED) > 0 and "Thread Hold Time" not in xprof.summary()


def test_every_report_takes_any_depth_on_a_small_stack(xprof):
    small = {"wrapper": ["prlimit", "--stack=1048576"], "stdout": subprocess.DEVNULL}
    xprof(build("abyss.cpp", "-DFRAME=16"), "0.4", "100000", "0")
    assert check_depths(Machine(xprof)) == 100000
    for report in xprof("-R", "?").out.split():
        xprof("-R", report, *(["-format", "json"] if report == "top-down" else ["-limit", "2"] * (report == "callstacks")),
              **small)
    xprof("-R", "top-down", "-r", "r000hs", "-r", "r000hs", "-format", "json", **small)
    xprof(build("abyss.cpp"), "0.2", "10000", "0")
    xprof("-R", "top-down", "-column", "CPU Time:Self", "-format", "csv", **small)
    xprof("-R", "top-down", "-column", "CPU Time:Self", **small)


@pytest.mark.parametrize("driver", DRIVERS)
def test_libraries_that_take_turns_at_one_address(one_cpu, xprof, machine, driver):
    names = ("first", "other")
    plugins = [machine.install(machine.build("spaces.c", "-shared", "-fPIC", f"-DPLUGIN={name}", name=f"{name}.so"))
               for name in names]
    assert len(set(machine.profile("-knob", f"driver={driver}", machine.build("spaces.c"), "plugins", *plugins).out.split())) == 1
    stacks = xprof.stacks()
    # A stale mapping would give all the time to one of them.
    assert all(stacks.share("enter", name) > 0.25 for name in names), heaviest(stacks)


def test_thousands_of_short_threads(xprof):
    xprof("-knob", "sampling-interval=0.1", build("spaces.c"), "threads")
    stacks = xprof.stacks()
    assert xprof.summary()["Total Thread Count"] == 3001
    assert stacks.under("start_thread", "brief") == stacks.under("brief") > stacks.total() / 3


@pytest.mark.parametrize("replacement", [[], ["frames"]], ids=["deleted", "replaced"])
def test_a_binary_that_goes_away(one_cpu, xprof, where, replacement):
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


def check_generated_code(xprof, way):
    stacks = xprof.stacks()
    samples = stacks.total() / 1000
    for name, truth in (("first", 0.75), ("second", 0.25)):
        assert_always_under(stacks, f"{name} script", f"main;{name} script")
        assert_share(name, stacks.share("main", f"{name} script"), truth, samples)
    row = xprof.rows("hotspots", "-group-by", "module,source-line")[0]
    assert (row["Module"], row["Source Line"]) == ("[Dynamic code]", 42 if way == "itt" else None)


@pytest.mark.clock
@pytest.mark.parametrize("way", ["map", "dump", "itt"])
def test_generated_code(xprof, where, way):
    flags = itt_flags() if way == "itt" else ()
    pid = xprof(*where, "-app-working-dir", xprof.dir, build("generator.c", *flags), way).out.strip()
    with contextlib.suppress(FileNotFoundError):
        pathlib.Path(f"/tmp/perf-{pid}.map").unlink()
    check_generated_code(xprof, way)


@pytest.mark.parametrize("way, flags", [("map", ()), ("dump", ("-fno-omit-frame-pointer",))])
def test_generated_code_on_the_cards(xprof, card_machine, way, flags):
    card_machine.profile("-app-working-dir", "/tmp", card_machine.build("generator.c", *flags), way)
    check_generated_code(xprof, way)
