"""Writes perf recordings in the pipe form, for hardware that is not at hand and for samples at chosen addresses."""
import os
import re
import sqlite3
import struct

from harness import run

IP, TID, TIME, CALLCHAIN, PERIOD, RAW, BRANCHES, IDENTIFIER = (1 << bit for bit in (0, 1, 2, 5, 8, 10, 11, 16))
USER, KERNEL = 2, 1
CONTEXT_KERNEL, CONTEXT_USER = 2 ** 64 - 128, 2 ** 64 - 512
BASIC = IDENTIFIER | IP | TID | TIME | PERIOD | CALLCHAIN
SAMPLE_ID_ALL = 1 << 18
BIAS = 0x10000000


def words(*values):
    return struct.pack(f"{len(values)}Q", *values)


def padded(text):
    return text.encode() + b"\0" * (8 - len(text.encode()) % 8)


class Recording:
    """Claims to be of this machine, so that binaries are taken from their paths. Events have the ids 1, 2, ..."""

    def __init__(self, architecture="x86_64"):
        self.parts = [b"PERFILE2", words(16)]
        self.event_count = 0
        for feature, text in ((3, os.uname().nodename), (4, os.uname().release), (6, architecture)):
            self.add(80, 0, struct.pack("QI", feature, len(padded(text)) + 4) + padded(text) + bytes(4))

    def add(self, kind, misc, body):
        self.parts.append(struct.pack("IHH", kind, misc, 8 + len(body)) + body)

    def event(self, name, kind=0, config=0, fields=BASIC, branch_type=0):
        self.event_count += 1
        attr = struct.pack("II5Q8x4Q8x", kind, 96, config, 1, fields, 0, SAMPLE_ID_ALL, 0, 0, branch_type, 0)
        self.add(64, 0, attr + words(self.event_count))
        self.add(78, 0, words(2, self.event_count) + padded(name))
        return self.event_count

    def task_record(self, kind, body, pid, time):
        self.add(kind, USER, body + struct.pack("IIQQ", pid, pid, time, 1))

    def start(self, program, pid=7, time=1):
        """Maps the program's code at BIAS plus its link-time addresses."""
        self.task_record(3, struct.pack("II", pid, pid) + padded(program.name[:15]), pid, time)
        for line in run("readelf", "-lW", program).splitlines():
            if re.match(r"\s*LOAD .* R E ", line):
                offset, address, _, size = (int(word, 16) for word in line.split()[1:5])
                mapping = struct.pack("II3Q", pid, pid, BIAS + address, size, offset)
                self.task_record(1, mapping + padded(str(program)), pid, time)

    def exit(self, pid, time):
        self.task_record(4, struct.pack("4IQ", pid, 1, pid, 1, time), pid, time)

    def sample(self, chain, event=1, pid=7, time=2, period=1, mode=USER, rest=b""):
        """`chain` has run-time addresses, innermost first. `rest` are the fields after it."""
        context = CONTEXT_USER if mode == USER else CONTEXT_KERNEL
        head = struct.pack("QQIIQQ", event, chain[0], pid, pid, time, period)
        self.add(9, mode, head + words(len(chain) + 1, context, *chain) + rest)

    def import_into(self, xprof, *options):
        """Returns the summary and the messages, on one line."""
        (xprof.dir / "perf.data").write_bytes(b"".join(self.parts))
        done = xprof("-import", "perf.data", *options)
        return " ".join((done.out + done.err).split())


def function_ranges(program, tools=""):
    """Link-time addresses by symbol."""
    rows = (line.split() for line in run(f"{tools}nm", "-S", "--defined-only", program).splitlines())
    return {row[3]: range(int(row[0], 16), int(row[0], 16) + int(row[1], 16))
            for row in rows if len(row) == 4 and row[2] in "tTwW"}


def calls_in(program, function, tools=""):
    """The address, the return address and the target's name of each call."""
    code = run(f"{tools}objdump", "-d", "--no-show-raw-insn", f"--disassemble={function}", program)
    rows = re.findall(r"^ +([0-9a-f]+):\t(.*)$", code, re.M)
    return [(int(address, 16), int(after, 16), "".join(re.findall("<(.*)>", text)))
            for (address, text), (after, _) in zip(rows, rows[1:]) if re.match(r"(addr32 )?(call|bl)\b", text)]


def import_addresses(xprof, program, addresses, *options, architecture="x86_64"):
    """Imports one sample at each link-time address, and returns what xprof said."""
    recording = Recording(architecture)
    recording.event("cycles")
    recording.start(program)
    for address in addresses:
        recording.sample([BIAS + address])
    return recording.import_into(xprof, *options)


def frames_by_address(xprof):
    """Of the latest result: (function, file name, line) for each frame at a sampled address, innermost first."""
    path = xprof.dir / "frames.db"
    path.unlink(missing_ok=True)
    xprof("-report", "sqlite", "-skid-correction", "off", "-report-output", path)
    database = sqlite3.connect(path)
    nodes = {row[0]: row[1:] for row in database.execute(
        "SELECT stacks.id, parent, is_inlined, address, name, stacks.file, line "
        "FROM stacks JOIN functions ON functions.id = function")}
    frames = {}
    for node, in database.execute("SELECT DISTINCT stack FROM samples").fetchall():
        chain, is_inlined = [], True
        while is_inlined:
            node, is_inlined, address, name, file, line = nodes[node]
            chain.append((name, os.path.basename(file or ""), line or 0))
        frames[address] = chain
    database.close()
    return frames
