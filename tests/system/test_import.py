"""perf's recordings, against what perf itself reads in them."""
import collections
import csv
import random
import struct
import subprocess

import pytest

from harness import CROSS, ROOT, build, run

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
