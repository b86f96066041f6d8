"""Code without unwind data of its own keeps its true callers, on every architecture, or is marked."""
import platform

import pytest

from harness import WORKLOADS, build, run
from machines import DRIVERS, SKIPPED, Machine, assert_always_under, heaviest, matching

FRAME_POINTERS = "-fno-omit-frame-pointer"
NO_TABLES = ("-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
ASSEMBLY = WORKLOADS / "bare.S"


def check_bare_routines(stacks):
    for routine in ("frameless", "pushing", "calling", "borrowing", "hiding"):
        callers = [f"direct_{routine}", f"tail_{routine}", "indirect"]
        holding = [stack for stack in stacks if routine in stack]
        whole = [stack for stack in holding if stack[0] != SKIPPED]
        assert {stack[stack.index("main"):stack.index(routine)] for stack in whole} <= {
            ("main", "outer", caller) for caller in callers}
        if routine == "hiding":
            assert holding
        else:
            assert whole == holding and all(stacks.under(caller, routine) for caller in callers), routine


@pytest.mark.parametrize("flags", [(FRAME_POINTERS,), (), (FRAME_POINTERS, *NO_TABLES), NO_TABLES],
                         ids=["frame pointers", "tables", "frame pointers alone", "neither"])
def test_assembly_keeps_its_caller(machine, flags):
    machine.profile("-knob", "sampling-interval=0.5", machine.build("bare.c", ASSEMBLY, *flags))
    check_bare_routines(machine.xprof.stacks())


def test_assembly_in_a_library_keeps_its_caller(machine):
    library = machine.build("bare.S", "-shared", "-s", "-Wl,-soname,libbare.so", name="libbare.so")
    app = machine.build("bare.c", FRAME_POINTERS, library)
    machine.profile("-knob", "sampling-interval=0.5", "env", f"LD_PRELOAD={machine.install(library)}", machine.install(app))
    check_bare_routines(machine.xprof.stacks())


def test_a_stripped_program_without_tables_has_the_stacks_of_the_whole_one(machine):
    whole = machine.build("bare.c", ASSEMBLY, *NO_TABLES)
    run(f"{machine.tool_prefix}strip", whole, "-o", machine.xprof.dir / "bare")
    (machine.xprof.dir / "symbols").mkdir()
    run("cp", whole, machine.xprof.dir / "symbols")
    machine.profile("-knob", "sampling-interval=0.5", "-search-dir", "symbols", "./bare")
    check_bare_routines(machine.xprof.stacks())


LINKINGS = {f"{linker}, {kind}": (f"-fuse-ld={linker}", *flags)
            for linker in ("bfd", "lld", "mold") for kind, flags in (("dynamic", ()), ("static", ("-static",)))}


def check_stub(machine, *flags):
    machine.profile(machine.build("stub.c", "-Wl,-z,lazy,-z,norelro", *flags))
    stacks = machine.xprof.stacks()
    # In a static program the stub is named after the function that picks an implementation, which has aliases.
    assert_always_under(stacks, "_*strlen@plt", "main;calls_stub;_*strlen@plt")
    assert matching(stacks, "_*strlen@plt") > 0.5 * stacks.under("main", "calls_stub")


@pytest.mark.parametrize("linking", LINKINGS)
def test_stubs_have_their_targets_name_and_a_whole_stack(machine, linking):
    if machine.architecture == "riscv64" and "static" in linking:
        pytest.skip("its glibc 2.36 has no indirect functions, so a static program has no stubs")
    check_stub(machine, *LINKINGS[linking])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the linker options are for x86-64")
@pytest.mark.parametrize("linker, option", [("bfd", "ibtplt"), ("lld", "force-ibt")])
def test_stubs_with_branch_tracking(xprof, linker, option):
    check_stub(Machine(xprof), f"-fuse-ld={linker}", f"-Wl,-z,{option}")


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_stubs_with_branch_protection(xprof, card, linker):
    """Debian's C library could not run so on a CPU that heeds these instructions. This card's does not."""
    check_stub(Machine(xprof, card), f"-fuse-ld={linker}", "-no-pie", "-Wl,-z,force-bti,-z,pac-plt")


@pytest.mark.parametrize("flags, driver", [((), "perf"), (("-static", FRAME_POINTERS), "ptrace")], ids=DRIVERS)
def test_every_function_of_the_vdso(machine, flags, driver):
    machine.profile("-knob", f"driver={driver}", machine.build("clocks.c", *flags))
    stacks = machine.xprof.stacks()
    assert stacks.share(SKIPPED) < 0.02, heaviest(stacks)
    for caller, function in (("fine_clock", "clock_gettime"), ("coarse_clock", "clock_gettime"), ("cpu_clock", "clock_gettime"),
                             ("resolution", "clock_getres"), ("time_of_day", "gettimeofday")):
        # The CPU clock is read in the kernel, where the ptrace driver takes no samples.
        if (driver, caller) != ("ptrace", "cpu_clock") or matching(stacks, "reads_cpu_clock"):
            assert_always_under(stacks, f"reads_{caller}", f"main;reads_{caller}")
        if driver == "perf":
            assert matching(stacks, rf"reads_{caller};(.*;)?\w*{function}"), caller
    rows = machine.xprof.rows("hotspots", "-group-by", "module,function")
    in_vdso = {row["Function"] for row in rows if row["Module"] == "[vdso]"}
    assert in_vdso and [name for name in in_vdso if name.startswith("func@")] == []


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("compiler, flags, vector_bytes", [(None, (), "32"), ("clang", (FRAME_POINTERS,), "128")])
def test_frames_that_hold_sve_vectors(xprof, exact_card, driver, compiler, flags, vector_bytes):
    app = Machine(xprof, exact_card).build("vectors.c", "-march=armv8.2-a+sve", *flags, compiler=compiler)
    xprof(*exact_card.options(), "-knob", f"driver={driver}", app, vector_bytes)
    for leaf in ("leaf", "vector_leaf"):
        assert_always_under(xprof.stacks(), leaf, f"main;vectorised;{leaf}")


def test_a_fibres_stack_is_whole_at_its_start(machine):
    machine.profile(machine.build("fibres.cpp"))
    stacks = machine.xprof.stacks()
    assert_always_under(stacks, "in_first_fibre", "^start_with_planted_return;in_first_fibre")
    assert_always_under(stacks, "in_second_fibre", "^trampoline;in_second_fibre")


def test_a_boost_fibres_stack_is_whole(xprof):
    xprof(build("fibres.cpp", "-DWITH_BOOST", "-lboost_context"))
    assert_always_under(xprof.stacks(), "leaf", "^make_fcontext;[^;]*fiber_entry.*;in_boost_fibre;leaf")


def test_the_cards_stripped_busybox_has_whole_stacks(xprof, card_machine):
    done = card_machine.profile("-knob", "sampling-interval=0.2", "ls", "-lR", "/sys/class", "/sys/bus")
    assert xprof.stacks().share(SKIPPED) < 0.02 and "Warning" not in done.err, heaviest(xprof.stacks())


@pytest.mark.parametrize("driver", DRIVERS)
def test_deep_javascript(one_cpu, xprof, driver):
    xprof("-knob", f"driver={driver}", "node", WORKLOADS / "deep.js")
    stacks = xprof.stacks()
    deep = sum(weight for stack, weight in stacks.items() if stack[0] != SKIPPED and len(stack) > 1000)
    # Under perf, those inside a system call or before the thread's first stop end with the kernel's copy.
    assert deep > 3 * stacks.under(SKIPPED), heaviest(stacks)
