"""Short seeded runs of libFuzzer. XPROF_FUZZ_RUNS makes them longer."""
import os
import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

from harness import BUILD, ROOT, build, run

# The instruction sets' tables are taken as a whole, without the parts for the host and for the running machine.
ARCH = Path("target/arch")


def includes_of(path):
    return [Path(name) for name in re.findall(r'^#include "(.*)"', (ROOT / path).read_text(), re.MULTILINE)]


def sources_in(folder, pattern):
    return [path.relative_to(ROOT) for path in (ROOT / folder).glob(pattern)]


def implements(source, header):
    """A source without a header of its own holds more of what one beside it declares."""
    own_header = source.with_suffix(".h")
    if (ROOT / own_header).exists():
        return own_header == header
    return header in includes_of(source)


def implementations_of(header):
    if ARCH in header.parents:
        sources = sources_in(ARCH, "**/*.cpp")
        return [source for source in sources if not source.name.startswith(("host", "native"))]
    return [source for source in sources_in(header.parent, "*.cpp") if implements(source, header)]


def sources_behind(fuzzer):
    """The sources that implement the headers which the fuzzer includes, and so on from those."""
    reached = set()
    waiting = [fuzzer]
    while waiting:
        path = waiting.pop()
        if path in reached:
            continue
        reached.add(path)
        for header in includes_of(path):
            waiting += [header, *implementations_of(header)]
    return sorted(path for path in reached if path.suffix == ".cpp")


def write_units(sources, directory):
    """One unit for each library, so that the standard headers are not compiled again for each file."""
    by_library = defaultdict(str)
    for source in sources:
        by_library["_".join(source.parts[:2])] += f'#include "{source}"\n'
    directory.mkdir(exist_ok=True)
    for library, text in by_library.items():
        (directory / f"{library}.cpp").write_text(text)
    return [directory / f"{library}.cpp" for library in by_library]


def fuzz(name, corpus, *options):
    program = BUILD / "tests" / name
    runs = os.environ.get("XPROF_FUZZ_RUNS", "20000")
    # Hints from comparisons hold addresses, which would make each run another despite the seed.
    is_repeatable = "XPROF_FUZZ_RUNS" not in os.environ
    repeatable = ["-use_cmp=0", "-reload=0"] if is_repeatable else []
    without_hints = ["-fno-sanitize-coverage=trace-cmp"] if is_repeatable else []
    units = write_units(sources_behind(Path(f"tests/fuzz/{name}.cpp")), BUILD / "tests" / f"{name}_units")
    run("clang++", "-std=c++20", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all", *without_hints,
        "-I.", '-DXPROF_VERSION="fuzzed"', *units, "-o", program, *options, cwd=ROOT)
    log = run("sh", "-c", 'exec "$@" 2>&1', "sh", program, "-seed=1", f"-runs={runs}", "-timeout=60", "-max_len=20000",
              "-malloc_limit_mb=256", *repeatable, f"-artifact_prefix={BUILD}/tests/", corpus)
    assert f"Done {runs} runs" in log


def test_the_chunk_reader(tmp_path):
    for stream in ROOT.glob("tests/results/*/stream-0.xps"):
        shutil.copy(stream, tmp_path / stream.parent.name)
    fuzz("stream_fuzzer", tmp_path, "-lzstd", "-lfmt", "-lsqlite3", "-lutf8proc")


def test_the_elf_and_cfi_parsers(tmp_path):
    small = ["-s", "-fasynchronous-unwind-tables", "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096"]
    for architecture in ("x86_64", "aarch64", "riscv64"):
        shutil.copy(build("shares.c", *small, compiler=f"{architecture}-linux-gnu-gcc"), tmp_path / architecture)
    run("objcopy", "-O", "binary", "-j", ".eh_frame", build("shares.c"), tmp_path / "table")
    # Each run reads thousands of instructions, so here optimising takes less time than it saves.
    fuzz("unwind_fuzzer", tmp_path, "-O1")


def test_the_reader_of_perf_recordings(tmp_path):
    for number, options in enumerate([["-z", "-g"], ["--call-graph", "dwarf,64"]]):
        record = ["perf", "record", "-q", "--no-bpf-event", "-N", "-e", "cpu-clock", *options]
        run(*record, "-o", tmp_path / f"file{number}", "ls")
        with open(tmp_path / f"pipe{number}", "wb") as piped:
            subprocess.run([*record, "-o", "-", "true"], stdout=piped, check=True)
    assert [seed.read_bytes()[:8] for seed in tmp_path.iterdir()] == [b"PERFILE2"] * 4
    fuzz("recording_fuzzer", tmp_path, "-lzstd", "-lfmt")
