"""What the tests for every architecture leave out, on the RISC-V card."""
import re

import pytest

from harness import WORKLOADS, build, run
from machines import Machine, assert_always_under
from servers import Card


@pytest.fixture
def riscv(xprof, riscv_card):
    return Machine(xprof, riscv_card)


def test_hardware_events_are_sampled_with_stacks(xprof):
    """This needs a card of its own, since QEMU times a counter's overflow rightly only if an instruction takes a nanosecond."""
    xprof.expect_slow_target_clock()
    machine = Machine(xprof, Card(xprof.dir / "card", "riscv64", XPROF_CARD_CLOCK="instructions"))
    events = ["cycles:u", "instructions:u"]
    try:
        machine.profile("-collect-with", "runsa", "-knob", "event-config=" + ",".join(f"{name}:sa=1000000" for name in events),
                        machine.build("known_length.c"), "50000000")
    finally:
        machine.card.stop()
    for name in events:
        assert xprof.stacks("-metric", name).under("main", "count_down") == pytest.approx(1e8, rel=0.03)


def test_samples_have_their_source_lines_and_instructions(xprof, riscv):
    app = riscv.build("known_length.c")
    riscv.profile(app, "10000000")
    source = (WORKLOADS / "known_length.c").read_text().splitlines()
    assert "bnez" in source[xprof.rows("hotspots", "-group-by", "source-line")[0]["Source Line"] - 1]

    by_address = ["-source-object", "function=count_down", "-group-by", "address"]
    rows = xprof.rows("hotspots", *by_address)
    listed = re.findall(r"^ +(\w+):\t", run(f"{riscv.tool_prefix}objdump", "--disassemble=count_down", app), re.MULTILINE)
    assert [row["Code Location"] for row in rows] == [f"0x{address}" for address in listed]
    assert any(row["Assembly"].startswith("bnez") and row["Assembly"].endswith("<.L1>") for row in rows)


def test_functions_are_told_apart_without_symbols_or_unwind_data(xprof, riscv):
    whole = riscv.build("frames.c", "-DSECONDS=0.05")
    address = {name: int(value, 16) for value, name in re.findall(r"(\w+) T (\w+)", run(f"{riscv.tool_prefix}nm", whole))}
    run(f"{riscv.tool_prefix}strip", whole, "-o", xprof.dir / "app")
    riscv.profile("./app", "realigned")
    chain = [f"func@{address[name]:#x}" for name in ("realigned", "aligned_and_variable", "leaf")]
    assert xprof.stacks().share(*chain) > 0.75


def test_the_tracer_loads_and_names_generated_code(xprof, riscv):
    riscv.profile("-return-app-exitcode", riscv.build("jit_caller.c"))
    assert_always_under(xprof.stacks(), "copied loop", "main;copied loop")


def test_ptrace_disturbs_nothing(xprof, riscv):
    assert xprof(*riscv.card.options("mic0-user"), riscv.build("undisturbed.c")).out == run(build("undisturbed.c"))
