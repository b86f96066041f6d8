"""Short seeded runs of libFuzzer. XPROF_FUZZ_RUNS makes them longer."""
import os
import shutil
import subprocess

from harness import BUILD, ROOT, build, run

PROTOCOL = ["target/base/byte_source.cpp", "target/base/posix.cpp", "target/elf/elf_layout.cpp"]


def fuzz(name, sources, corpus, *options):
    program = BUILD / "tests" / name
    runs = os.environ.get("XPROF_FUZZ_RUNS", "20000")
    # Hints from comparisons hold addresses, which would make each run another despite the seed.
    is_repeatable = "XPROF_FUZZ_RUNS" not in os.environ
    repeatable = ["-use_cmp=0", "-reload=0"] if is_repeatable else []
    without_hints = ["-fno-sanitize-coverage=trace-cmp"] if is_repeatable else []
    # As one unit, so that the standard headers are compiled once and not for each file.
    included = [f"-include{source}" for source in [*PROTOCOL, *sources]]
    run("clang++", "-std=c++20", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all", *without_hints,
        "-I.", *included, f"tests/fuzz/{name}.cpp", "-o", program, *options, cwd=ROOT)
    log = run("sh", "-c", 'exec "$@" 2>&1', "sh", program, "-seed=1", f"-runs={runs}", "-timeout=60", "-max_len=20000",
              "-malloc_limit_mb=256", *repeatable, f"-artifact_prefix={BUILD}/tests/", corpus)
    assert f"Done {runs} runs" in log


def test_the_chunk_reader(tmp_path):
    for stream in ROOT.glob("tests/results/*/stream-0.xps"):
        shutil.copy(stream, tmp_path / stream.parent.name)
    fuzz("stream_fuzzer", ["target/format/chunk.cpp", "host/result/chunk_file.cpp", "host/model/profile.cpp",
                           "host/load/stream_loader.cpp", "host/load/generated_code.cpp", "host/model/spans.cpp",
                           "host/model/profile_builder.cpp", "host/diagnosis/escaped_time.cpp", "host/result/chunk_columns.cpp"],
         tmp_path, "-lzstd", "-lfmt")


def test_the_elf_and_cfi_parsers(tmp_path):
    for cross in (False, True):
        program = build("shares.c", "-s", "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096", cross=cross)
        shutil.copy(program, tmp_path / f"elf-{cross}")
    run("objcopy", "-O", "binary", "-j", ".eh_frame", build("shares.c"), tmp_path / "table")
    # Each run reads thousands of instructions, so here optimising takes less time than it saves.
    fuzz("unwind_fuzzer", sorted(ROOT.glob("target/unwind/*.cpp")), tmp_path, "-O1")


def test_the_reader_of_perf_recordings(tmp_path):
    for number, options in enumerate([["-z", "-g"], ["--call-graph", "dwarf,64"]]):
        record = ["perf", "record", "-q", "--no-bpf-event", "-N", "-e", "cpu-clock", *options]
        run(*record, "-o", tmp_path / f"file{number}", "ls")
        with open(tmp_path / f"pipe{number}", "wb") as piped:
            subprocess.run([*record, "-o", "-", "true"], stdout=piped, check=True)
    assert [seed.read_bytes()[:8] for seed in tmp_path.iterdir()] == [b"PERFILE2"] * 4
    fuzz("recording_fuzzer",
         ["host/import/perf_file.cpp", "host/import/perf_sample.cpp", "host/import/off_cpu.cpp",
          "drivers/perf_format/perf_records.cpp"],
         tmp_path, "-lzstd", "-lfmt")
