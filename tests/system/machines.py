"""The architectures that stacks are tested on: this machine's, and the cards'."""
import collections
import contextlib
import os
import platform
import re
import shutil
import sqlite3

import pytest

from harness import BUILD, build, locked, usual_compiler

SKIPPED = "[Skipped stack frame(s)]"
DRIVERS = ["perf", "ptrace"]
# The fixtures of the cards that count instructions, and the variables in which CTest names them.
EXACT_CARDS = {"aarch64": ("exact_card", "XPROF_TEST_EXACT_CARD"), "riscv64": ("riscv_card", "XPROF_TEST_RISCV_CARD")}

# A stop for a deep stack is known by its weight, which is several times the sampling interval.
Sample = collections.namedtuple("Sample", "weight_ns is_complete is_stop")
SAMPLES_UNDER = """
    WITH RECURSIVE under(id) AS (
        SELECT stacks.id FROM stacks JOIN functions ON functions.id = function WHERE name = ?
        UNION SELECT stacks.id FROM stacks JOIN under ON stacks.parent = under.id)
    SELECT weight, is_complete, weight > period FROM samples JOIN metrics ON metrics.id = metric
    WHERE stack IN under ORDER BY time_ns"""


class Machine:
    def __init__(self, xprof, card=None):
        self.xprof = xprof
        self.card = card
        self.architecture = card.architecture if card else platform.machine()
        self.tool_prefix = f"{card.architecture}-linux-gnu-" if card else ""

    def build(self, source, *flags, compiler=None, **options):
        if self.architecture == "riscv64" and {"-fuse-ld=gold", "-fuse-ld=lld"} & set(flags):
            pytest.skip("gold has no RISC-V port, and lld 14 cannot link the start-up code of its C library")
        if self.card and compiler == "clang":
            return build(source, f"--target={self.tool_prefix.rstrip('-')}", *flags, compiler=compiler, **options)
        if self.card:
            compiler = self.tool_prefix + (compiler or usual_compiler(source))
        return build(source, *flags, *self.linker_flags(flags), compiler=compiler, **options)

    def linker_flags(self, flags):
        """The cross compiler looks for these linkers, which serve every architecture, in a directory of its own."""
        for linker in ("lld", "mold"):
            if self.card and f"-fuse-ld={linker}" in flags:
                return [f"-B{directory_with_linker(linker)}"]
        return []

    def profile(self, *words, **options):
        return self.xprof(*(self.card.options() if self.card else []), *words, **options)

    def install(self, file):
        """The path at which the machine has a file that the app needs."""
        if not self.card:
            return file
        path = f"/tmp/{self.xprof.dir.name}-{file.name}"
        self.card.put(file, path)
        return path


def directory_with_linker(linker):
    directory = BUILD / "tests/programs/linkers"
    directory.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        (directory / f"ld.{linker}").symlink_to(shutil.which(f"ld.{linker}"))
    return directory


@contextlib.contextmanager
def on_exact_card(request, xprof, architecture):
    fixture, variable = EXACT_CARDS[architecture]
    xprof.share_cache()
    xprof.expect_slow_target_clock()
    shared = os.environ.get(variable)
    with locked(f"{shared}.lock") if shared else contextlib.nullcontext():
        yield Machine(xprof, request.getfixturevalue(fixture))


@pytest.fixture(params=EXACT_CARDS)
def card_machine(request, xprof):
    """Each card that counts instructions, since shares of time are judged on it."""
    with on_exact_card(request, xprof, request.param) as on_card:
        yield on_card


@pytest.fixture(params=["here", *EXACT_CARDS])
def machine(request, xprof):
    if request.param == "here":
        yield Machine(xprof)
        return
    with on_exact_card(request, xprof, request.param) as on_card:
        yield on_card


def matching(stacks, pattern):
    """The weight of the stacks that hold the pattern, which is of whole frames in a row."""
    return sum(weight for stack, weight in stacks.items() if re.search(f"(^|;){pattern}(;|$)", ";".join(stack)))


def assert_always_under(stacks, frame, pattern):
    """The frame was sampled, and every stack that holds it is whole and has the pattern."""
    holding = [stack for stack in stacks if matching({stack: 1}, frame)]
    assert holding, f"no sample in {frame}: {heaviest(stacks)}"
    wrong = {stack: stacks[stack] for stack in holding if stack[0] == SKIPPED or not matching({stack: 1}, pattern)}
    assert not wrong, heaviest(wrong)


def assert_never_wrong(stacks, frame, pattern):
    """Returns the share of the frame's stacks that are whole."""
    holding = {stack: weight for stack, weight in stacks.items() if matching({stack: 1}, frame)}
    whole = {stack: weight for stack, weight in holding.items() if stack[0] != SKIPPED}
    assert matching(whole, pattern) == sum(whole.values()) > 0, heaviest(holding)
    return sum(whole.values()) / sum(holding.values())


def samples_under(xprof, function):
    """Of the latest result, in the order of time."""
    xprof("-report", "sqlite", "-report-output", "samples.db")
    with contextlib.closing(sqlite3.connect(xprof.dir / "samples.db")) as database:
        return [Sample(*row) for row in database.execute(SAMPLES_UNDER, [function])]


def whole_share_of_stops(xprof, function):
    """In real time, the share of a deep thread's stacks that are whole depends on how soon the agent gets a CPU. What a stop
    reads does not. So tests without the `clock` mark judge the stops here, and all samples on the card that counts
    instructions."""
    stops = [sample for sample in samples_under(xprof, function) if sample.is_stop]
    assert stops, f"no stop in {function}"
    return sum(stop.is_complete for stop in stops) / len(stops)


def heaviest(stacks):
    """For a failure's message."""
    first = sorted(stacks, key=stacks.get, reverse=True)[:4]
    return "\n".join(f"{stacks[stack]} {';'.join(stack)[:600]}" for stack in first)
