"""docs/result-format.md is enough to write a reader from. This one follows that page, and shares no code with xprof."""
import collections
import json
import re
import struct
import subprocess
import zlib

import pytest

from harness import ROOT, build

STREAM, METRIC, TOTAL, IMAGE, FRAME, STACKS, SAMPLE, END, SLICE = 1, 3, 4, 7, 8, 9, 11, 15, 23
SYMBOLS_HEADER, FUNCTION, LOCATION = 32, 34, 35
COLUMN_OF_ROLE = {2: "CPU Time", 3: "Thread Hold Time", 4: "Wait Time", 5: "Wait Count", 6: "Preemption Time",
                  7: "Call Count", 8: "Device Time", 9: "Data Transferred", 10: "Host API Time", 11: "Task Time",
                  12: "Task Count"}
COUNT_COLUMNS = {"Wait Time": "Wait Count", "Task Time": "Task Count"}
NANOSECOND_COLUMNS = {column for column in COLUMN_OF_ROLE.values() if column.endswith("Time")}
STORED_RESULTS = sorted(path.parent for path in (ROOT / "tests/results").rglob("result.json"))


def unzigzag(code):
    return code // 2 if code % 2 == 0 else -(code + 1) // 2


class Cursor:
    """Reads values from bytes. Past the end they are zero or empty, as the fields of a record that ends early are."""

    def __init__(self, data):
        self.data = data
        self.place = 0

    def has_more(self):
        return self.place < len(self.data)

    def uint(self):
        value = shift = 0
        while self.has_more():
            byte = self.data[self.place]
            self.place += 1
            value |= (byte & 0x7f) << shift
            shift += 7
            if byte < 0x80:
                break
        return value

    def text(self):
        length = self.uint()
        self.place += length
        return self.data[self.place - length:self.place]

    def uints(self, count):
        return [self.uint() for _ in range(count)]


def sample_or_slice(kind, time_step, stack, length, rest):
    if kind == SLICE:
        _thread, _cpu, metric, _end, _labels, _track, size = rest.uints(7)
        return kind, (time_step, stack, metric, length, size)
    _thread, _cpu, metric, weight = rest.uints(4)
    return kind, (time_step, stack, metric, weight, 0)


def next_record(cursor):
    """The type and the fields. Those of the four records that have columns are decoded, and the others a Cursor."""
    kind = cursor.uint()
    fields = Cursor(cursor.text())
    if kind == FRAME:
        return kind, fields.uints(4)
    if kind == STACKS:
        return kind, (fields.uint(), fields.uint(), fields.uints(fields.uint()))
    if kind in (SAMPLE, SLICE):
        time_step, stack = unzigzag(fields.uint()), fields.uint()
        return sample_or_slice(kind, time_step, stack, fields.uint() if kind == SLICE else 0, fields)
    return kind, fields


class Columns:
    def __init__(self, data):
        whole = Cursor(data)
        self.columns = [Cursor(whole.text()) for _ in range(10)]
        self.next_frame = self.unused_frame = self.next_stack = self.step_us = 0
        self.tails = {SAMPLE: b"", SLICE: b""}

    def take(self, column):
        return self.columns[column].uint()

    def records(self):
        while self.columns[0].has_more():
            shape = self.take(0)
            if shape == 0:
                yield self.whole_record()
            elif shape in (1, 2):
                yield FRAME, [self.next_frame, self.take(2), self.take(3), int(shape == 2)]
                self.next_frame += 1
            elif shape == 3:
                parent, count = self.take(4), self.take(5)
                yield STACKS, (self.next_stack, parent, [self.frame() for _ in range(count)])
                self.next_stack += count
            else:
                yield self.timed_record(SAMPLE if shape in (4, 5) else SLICE, has_new_tail=shape in (5, 7))

    def whole_record(self):
        kind, fields = next_record(self.columns[1])
        if kind == FRAME:
            self.unused_frame, self.next_frame = fields[0], fields[0] + 1
        if kind == STACKS:
            self.next_stack = fields[0] + len(fields[2])
        return kind, fields

    def frame(self):
        code = self.take(6)
        frame = self.unused_frame if code == 0 else code - 1
        self.unused_frame = max(self.unused_frame, frame + 1)
        return frame

    def timed_record(self, kind, has_new_tail):
        if has_new_tail:
            self.tails[kind] = self.columns[9].text()
        half, is_odd = divmod(self.take(7), 2)
        if not is_odd:
            self.step_us += unzigzag(half)
        time_step = unzigzag(half) if is_odd else 1000 * self.step_us
        stack = (self.take(8) or self.next_stack) - 1
        return sample_or_slice(kind, time_step, stack, self.take(3) if kind == SLICE else 0, Cursor(self.tails[kind]))


def chunks_of(data):
    """The version, the epoch and the records of each chunk of a file that has no damage."""
    while data:
        magic, version, codec, _, epoch, size, _, payload_crc, header_crc = struct.unpack_from("<4sHH6I", data)
        payload = data[32:32 + size]
        assert (magic, header_crc, payload_crc) == (b"XPCK", zlib.crc32(data[:28]), zlib.crc32(payload))
        data = data[32 + size:]

        if codec != 0:
            payload = subprocess.run(["zstd", "-dc"], input=payload, stdout=subprocess.PIPE, check=True).stdout
        if codec == 2:
            records = list(Columns(payload).records())
        else:
            cursor = Cursor(payload)
            records = []
            while cursor.has_more():
                records.append(next_record(cursor))
        yield version, epoch, records


def read_function_names(path):
    """The innermost function of each location, by identity and offset."""
    names = {}
    identity, functions = b"", []
    for _, _, records in chunks_of(path.read_bytes() if path.exists() else b""):
        for kind, fields in records:
            if kind == SYMBOLS_HEADER:
                identity, functions = fields.text(), []
            elif kind == FUNCTION:
                functions.append(fields.text().decode())
            elif kind == LOCATION:
                offset, _address, site_count = fields.uints(3)
                sites = [Cursor(fields.text()) for _ in range(site_count)]
                names[identity, offset] = functions[sites[-1].uint()]
    return names


Weight = collections.namedtuple("Weight", "time column function value")


class Stream:
    def __init__(self, path, names):
        self.names = names
        self.columns, self.scales, self.images, self.frames, self.innermost_frames = {}, {}, {}, {}, {}
        self.weights = []
        self.has_end = False
        last_epoch = None
        for version, epoch, records in chunks_of(path.read_bytes()):
            if epoch != last_epoch:
                self.frames, self.innermost_frames = {}, {}
            last_epoch = epoch
            self.time = 0
            for kind, fields in records:
                self.take(kind, fields, version)

    def take(self, kind, fields, version):
        if kind == METRIC:
            metric, name = fields.uint(), fields.text().decode()
            _unit, _period, _kind, role = fields.uints(4)
            title = fields.text().decode()
            event_column = title or f"Hardware Event Count:{name}"
            assert version > 1 or role <= 1
            self.columns[metric] = event_column if role == 1 else COLUMN_OF_ROLE.get(role, name)
        elif kind == TOTAL:
            metric, _total, enabled, running = fields.uints(4)
            self.scales[self.columns[metric]] = enabled / running if 0 < running < enabled else 1
        elif kind == IMAGE:
            image, _kind = fields.uints(2)
            fields.text()  # The path.
            self.images[image] = fields.text()
        elif kind == FRAME:
            frame, image, offset, is_return = fields
            self.frames[frame] = self.names.get((self.images[image], offset - is_return))
        elif kind == STACKS:
            first_id, _parent, frames = fields
            self.innermost_frames.update(enumerate(frames, first_id))
        elif kind in (SAMPLE, SLICE):
            self.add_weights(kind, *fields)
        elif kind == END:
            self.has_end = True

    def add_weights(self, kind, time_step, stack, metric, value, size):
        self.time += time_step
        column = self.columns[metric]
        function = self.frames[self.innermost_frames[stack]]
        self.weights.append(Weight(self.time, column, function, value))
        if kind == SLICE and column in COUNT_COLUMNS:
            self.weights.append(Weight(self.time, COUNT_COLUMNS[column], function, 1))
        if size != 0:
            self.weights.append(Weight(self.time, "Data Transferred", function, size))


def read_weights(result):
    assert json.loads((result / "result.json").read_text())["format"] <= 2
    names = read_function_names(result / "symbols.xps")
    for path in sorted(result.glob("stream-*.xps")):
        stream = Stream(path, names)
        assert stream.has_end
        for weight in stream.weights:
            yield weight._replace(value=int(weight.value * stream.scales.get(weight.column, 1)))


def assert_same_sums(xprof, result):
    """Compares each metric's total, and its value for each function that has a symbol. Returns the columns."""
    rows = json.loads(xprof("-report", "hotspots", "-group-by", "function-only", "-format", "json", "-r", result).out)["rows"]
    ours = collections.defaultdict(collections.Counter)
    for weight in read_weights(result):
        ours[weight.column][weight.function] += weight.value

    # The app's own tasks have columns only in a grouping by task.
    columns = ours.keys() - {"Task Time", "Task Count"}
    assert columns
    for column in columns:
        # Times are printed in seconds, and rounded to the microsecond.
        unit, rounding = (1e9, 500) if column in NANOSECOND_COLUMNS else (1, 0)
        theirs = {row["Function"]: (row[column] or 0) * unit for row in rows}
        assert sum(theirs.values()) == pytest.approx(sum(ours[column].values()), abs=rounding * len(rows)), column
        for function, value in ours[column].items():
            # The report names folded code after what its callers meant.
            if function is not None and " [or " not in function:
                assert theirs[function] == pytest.approx(value, abs=rounding + 1e-3), (column, function)
    return columns


@pytest.mark.parametrize("result", STORED_RESULTS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_the_reader_agrees_with_the_report_of_a_stored_result(xprof, result):
    assert_same_sums(xprof, result)


def test_the_reader_agrees_with_the_report_of_a_new_result_with_slices(xprof, tmp_path):
    result = tmp_path / "result"
    xprof("-collect", "threading", "-r", result, "--", build("naps.c"))
    assert assert_same_sums(xprof, result) >= {"Wait Time", "Wait Count"}


def test_the_example_of_the_page_means_what_the_page_says(xprof, tmp_path):
    listing = re.search(r"```\n(.*?)```", (ROOT / "docs/result-format.md").read_text(), re.DOTALL).group(1)
    (tmp_path / "stream-0.xps").write_bytes(bytes.fromhex(re.sub("#.*", "", listing)))
    (tmp_path / "result.json").write_text('{"format": 2, "analysis": "threading"}')

    assert [(weight.time, weight.column, weight.value) for weight in read_weights(tmp_path)] == [
        (5_000_000, "CPU Time", 1_000_000), (6_000_000, "Wait Time", 2_000_000), (6_000_000, "Wait Count", 1)]
    report = xprof("-report", "hotspots", "-group-by", "thread", "-time-filter", ":0.007", "-format", "json", "-r", tmp_path)
    assert json.loads(report.out)["rows"] == [
        {"Thread": "app (TID: 42)", "CPU Time": 0.001, "Wait Time": 0.001, "Wait Count": 1}]


def read_cpu(result):
    """The fields of the first Stream record that describe the CPU."""
    _, _, records = next(chunks_of((result / "stream-0.xps").read_bytes()))
    stream = next(fields for kind, fields in records if kind == STREAM)
    stream.text()  # The host.
    stream.uints(2)  # The rank and the run.
    for _ in ("architecture", "operating_system", "cpu_name"):
        stream.text()
    stream.uints(2)  # The CPUs' count and frequency.
    for _ in range(stream.uint()):
        stream.text()  # A word of the command.
    stream.text()  # The driver.
    stream.uints(3)  # How it sampled.
    return {"vector_bits": stream.uint(), "vector_set": stream.text().decode(), "is_emulated": bool(stream.uint()),
            "topology": [Cursor(stream.text()).uints(3) for _ in range(stream.uint())]}


def test_the_stream_tells_an_emulated_cpu_from_a_real_one(xprof, x86_card):
    xprof("-r", "here", "ls")
    assert not read_cpu(xprof.dir / "here")["is_emulated"]

    xprof(*x86_card.options(), "-r", "card", build("budget.c", "-static", compiler="x86_64-linux-gnu-gcc"), "0.2", "0")
    summary = xprof.summary("-r", "card")
    assert read_cpu(xprof.dir / "card") == {"vector_bits": summary["Vector Register Width"],
                                            "vector_set": summary["Vector Instruction Set"],
                                            "is_emulated": True, "topology": [[0, 0, 0]]}
