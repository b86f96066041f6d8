"""perf's recordings, against what perf itself reads in them."""
import collections
import csv
import random
import struct
import subprocess

import pytest

from harness import CROSS, ROOT, build, run
from recordings import (BASIC, BIAS, BRANCHES, CALLCHAIN, CONTEXT_USER, KERNEL, RAW, USER, Recording, calls_in,
                        function_ranges, words)

PUBLIC = ROOT.parent / "shared/perf-data"


def record(xprof, options, *app, is_piped=False):
    words = ["perf", "record", "-q", "--no-bpf-event", "-N", *options.split(), "-o", "-" if is_piped else "perf.data", "--",
             "sh", "-c", 'exec "$@" >/dev/null', "sh", *app]
    done = subprocess.run(words, cwd=xprof.dir, env=xprof.env, capture_output=True)
    if done.returncode != 0 and b"perf_event_paranoid" in done.stderr:
        pytest.skip("this user may not use perf_event")
    assert done.returncode == 0, done.stderr
    if is_piped:
        (xprof.dir / "perf.data").write_bytes(done.stdout)


def column_of(event):
    return "CPU Time" if event.startswith("cpu-clock") else f"Hardware Event Count:{event}"


def imported_sums(xprof, *options):
    sums = collections.Counter()
    for row in xprof.rows("hotspots", "-group-by", "process", *options):
        sums.update({name: value for name, value in row.items() if name != "Process" and value})
    return sums


@pytest.mark.parametrize("options, is_piped", [
    ("-e cpu-clock", False), ("-e cpu-clock -g", True), ("-e cpu-clock -F 999 --call-graph dwarf", False),
    ("-e cpu-clock -F 999 -z --call-graph dwarf", False), ("-e cpu-clock -F 999 -z --call-graph dwarf", True),
    ("-e cpu-clock,page-faults/period=3/ -d --sample-cpu --buildid-mmap", False), ("-e {cpu-clock,page-faults}:S", False)])
def test_against_perf_script(xprof, options, is_piped):
    record(xprof, options, build("shares.c"), "0.3", is_piped=is_piped)
    xprof("-import", "-" if is_piped else "perf.data", data=(xprof.dir / "perf.data").read_bytes() if is_piped else None)
    theirs, in_leaf = collections.Counter(), 0
    for line in run("perf", "script", "-i", "perf.data", "-G", "-F", "period,event,ip,sym", cwd=xprof.dir).splitlines():
        period, event, _, symbol = line.split(maxsplit=3)
        weight = int(period) / (1e9 if "clock" in event else 1)
        theirs[column_of(event[:-1])] += weight
        in_leaf += weight * (symbol == "shared_leaf" and "clock" in event)
    assert imported_sums(xprof) == pytest.approx(theirs)
    assert xprof.rows("hotspots", "-filter", "function=shared_leaf")[0]["CPU Time"] == pytest.approx(in_leaf)
    if "dwarf" in options:
        stacks = xprof.stacks()
        assert stacks.under("main", "heavy_caller", "shared_leaf") / stacks.under("shared_leaf") == pytest.approx(5 / 7, abs=0.12)
        assert stacks.share("[Skipped stack frame(s)]") < 0.03


def test_a_missing_binary_leaves_its_module_and_can_be_found_later(xprof):
    record(xprof, "-e cpu-clock", xprof.copy(build("shares.c")), "0.2")
    xprof.copy(build("budget.c")).rename(xprof.dir / "shares")
    xprof("-import", "perf.data")
    assert list(xprof.rows("hotspots")[0].items())[0] == ("Function", "[shares]")
    xprof("-finalize", "-search-dir", build("shares.c").parent)
    assert xprof.rows("hotspots")[0]["Function"] == "shared_leaf"


def test_damage(xprof):
    record(xprof, "-e cpu-clock -g", build("shares.c"), "0.3")
    whole = (xprof.dir / "perf.data").read_bytes()
    start, size = struct.unpack_from("QQ", whole, 40)
    (xprof.dir / "cut").write_bytes(whole[:start + size * 3 // 4])
    assert "truncated" in xprof("-import", "cut", status=2).err
    assert 0.1 < xprof.summary(status=2)["CPU Time"] < 0.3
    for content, cause in ((b"", "no recording"), (b"hello, world", "no recording"), (whole[:50], "damaged"),
                           (b"2ELIFREP", "big-endian")):
        (xprof.dir / "bad").write_bytes(content)
        xprof.refuses("-import", "bad", status=2, saying=cause)
    for path, cause in (("absent", "No such file"), (".", "not a file")):
        xprof.refuses("-import", path, status=2, saying=cause)
    random.seed(1)
    for _ in range(20):
        damaged = bytearray(whole)
        for _ in range(30):
            damaged[random.randrange(len(whole))] = random.randrange(256)
        (xprof.dir / "bad").write_bytes(damaged)
        assert xprof("-import", "bad", "-no-summary", status=None).returncode in (0, 2)


def test_another_architecture_with_a_sysroot(xprof):
    """The card has no perf, so this writes the recording: a stop at shared_leaf's entry, called by heavy_caller."""
    (xprof.dir / "root/opt").mkdir(parents=True)
    app = xprof.copy(build("shares.c", cross=True)).rename(xprof.dir / "root/opt/app")
    code = run(f"{CROSS}objdump", "-d", "--disassemble=heavy_caller", app)
    call = next(line.split() for line in code.splitlines() if "\tbl\t" in line)
    registers = [0] * 30 + [0x10000 + int(call[0][:-1], 16) + 4, 0x7000, 0x10000 + int(call[3], 16)]

    def entry(kind, misc, body):
        return struct.pack("IHH", kind, misc, 8 + len(body)) + body

    attr = struct.pack("II5Q8x3QQI4x", 1, 96, 0, 1000000, 0x3003, 0, 0, 0, 0, 0, 2 ** 33 - 1, 64)
    sample = struct.pack("QII35Q64xQ", registers[32], 7, 7, 2, *registers, 64, 64)
    (xprof.dir / "perf.data").write_bytes(b"".join([
        b"PERFILE2", struct.pack("Q", 16), entry(64, 0, attr + struct.pack("Q", 1)),
        entry(80, 0, struct.pack("QI12s", 6, 12, b"aarch64")),
        entry(1, 2, struct.pack("II3Q16s", 7, 7, 0x10000, 0x10000, 0, b"/opt/app")), entry(9, 2, sample)]))
    xprof("-import", "perf.data", "-sysroot", "root")
    assert xprof.stacks().under("heavy_caller", "shared_leaf") == 1000


def recording_of_shares(*names, **settings):
    """Returns it with the program, and a run-time address in each of its functions."""
    program = build("shares.c", "-static")
    recording = Recording()
    for name in names:
        recording.event(name, **settings)
    recording.start(program)
    return recording, program, {name: BIAS + addresses[1] for name, addresses in function_ranges(program).items()
                                if len(addresses) > 1}


@pytest.mark.parametrize("names, strays", [(("alignment-faults", "page-faults"), 0),
                                           (("cpu_atom/cycles/", "cpu_core/cycles/"), 0),
                                           (("cpu_atom/cycles/", "cpu_core/cycles/"), 2)])
def test_reports_use_the_event_that_has_samples(xprof, names, strays):
    recording, _, inside = recording_of_shares(*names)
    for _ in range(strays):
        recording.sample([inside["main"]], event=1)
    for function in ["heavy_caller"] + ["shared_leaf"] * 9:
        recording.sample([inside[function]], event=2)
    assert "shared_leaf shares 9 90.0%" in recording.import_into(xprof)
    assert "shared_leaf" in xprof("-report", "summary").out
    assert {stack[-1]: weight for stack, weight in xprof.stacks().items()} == {"shared_leaf": 9, "heavy_caller": 1}
    assert "shared_leaf" in xprof("-report", "flamegraph").out
    for report in ("hotspots", "hw-events"):
        first = xprof.rows(report)[0]
        assert first["Function"] == "shared_leaf"
        assert [column for column in first if "Count" in column] == [column_of(name) for name in names]


def test_call_stacks_in_branch_records(xprof):
    user_calls, with_index = 1 | 1 << 11, 1 << 17
    recording, program, inside = recording_of_shares("cycles", fields=BASIC | BRANCHES, branch_type=user_calls | with_index)

    def call(caller, callee):
        return next(BIAS + address for address, _, target in calls_in(program, caller) if callee in target)

    def branches(*calls):
        entries = [word for source, target in calls for word in (source, inside[target] - 1, 0)]
        return words(len(calls), 0, *entries)

    latest = [(call("heavy_caller", "shared_leaf"), "shared_leaf"), (call("main", "heavy_caller"), "heavy_caller")]
    start = (call("_start", ""), "main")
    false_frame_pointer = inside["light_caller"]
    recording.sample([inside["shared_leaf"], false_frame_pointer], period=1, rest=branches(*latest, start))
    recording.sample([inside["shared_leaf"]], period=10, rest=branches(*latest))
    recording.sample([0xffffffff81000000], period=100, mode=KERNEL, rest=branches(*latest, start))
    recording.import_into(xprof)
    chain = ("main", "heavy_caller", "shared_leaf")
    assert xprof.stacks("-inline-mode", "off") == {("_start", *chain): 1, ("[Skipped stack frame(s)]", *chain): 10,
                                                   ("_start", *chain, "[vmlinux]"): 100}


def test_other_branch_records_are_no_call_stacks(xprof):
    any_branch = 1 << 3
    recording, _, inside = recording_of_shares("cycles", fields=BASIC | BRANCHES, branch_type=any_branch)
    recording.sample([inside["shared_leaf"]], rest=words(1, inside["main"], inside["heavy_caller"], 0))
    recording.import_into(xprof)
    assert xprof.stacks("-inline-mode", "off") == {("[Skipped stack frame(s)]", "shared_leaf"): 1}


@pytest.mark.parametrize("is_embedded", [False, True], ids=["plain", "in raw data"])
def test_off_cpu_sums(xprof, is_embedded):
    """A process waits and exits. Another exits long after, and then perf appends the sums."""
    second, made_up_time = 10 ** 9, 2 ** 64 - 2 ** 32
    recording, program, inside = recording_of_shares("cycles")
    waits = recording.event("offcpu-time", kind=1, config=10, fields=BASIC & ~CALLCHAIN | RAW if is_embedded else BASIC)
    recording.start(program, pid=8)
    recording.sample([inside["main"]], time=second // 10)
    recording.exit(7, 1 + 2 * second)
    recording.exit(8, 1 + 5 * second)
    if is_embedded:
        raw = struct.pack("II", 7, 7) + words(2 * second, 2, CONTEXT_USER, inside["shared_leaf"], 0) + bytes(4)
        recording.add(9, USER, struct.pack("QQIIQQI", waits, 0, 9, 9, made_up_time, 1, len(raw)) + raw)
    else:
        recording.sample([inside["shared_leaf"]], event=waits, time=made_up_time, period=2 * second)
    recording.import_into(xprof)
    assert xprof.summary()["Elapsed Time"] == 5
    row = xprof.rows("hotspots", "-metric", "offcpu-time", "-group-by", "function,thread-id", "-inline-mode", "off")[0]
    assert (row["Function"], row["TID"], row[column_of("offcpu-time")]) == ("shared_leaf", 7, 2 * second)


def test_public_recordings(xprof):
    if not PUBLIC.is_dir():
        pytest.skip(f"the public recordings are not in {PUBLIC}")
    expected = collections.defaultdict(list)
    for row in csv.DictReader((PUBLIC / "expected.tsv").open(), delimiter="\t"):
        expected[row["file"]].append(row)
    for name, rows in expected.items():
        xprof("-import", PUBLIC / name)
        assert imported_sums(xprof, "-show-as", "samples") == {column_of(row["event"]): int(row["samples"]) for row in rows}
        sums = {column_of(row["event"]): int(row["sum_of_periods"]) / (1e9 if "clock" in row["event"] else 1) for row in rows}
        assert imported_sums(xprof) == pytest.approx(sums, rel=1e-9)
