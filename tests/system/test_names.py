"""Names, lines and inlined frames from every form of debug data, against llvm-symbolizer on the plain form.

Most tests import a recording with a sample at every byte of the code, so nothing depends on timing."""
import functools
import json
import os
import random
import re
import shutil

import pytest

from harness import BUILD, CROSS, WORKLOADS, run
from recordings import BIAS, Recording, calls_in, frames_by_address, function_ranges, import_addresses

MISSING = "Inlined functions or source lines are missing for app ("


def shell(directory, script):
    run("bash", "-ec", script, cwd=directory)


def symbolized(program, addresses):
    """What llvm-symbolizer says, in the form of frames_by_address."""
    text = run("llvm-symbolizer", "--output-style=JSON", "--functions=short", "--no-demangle", "-e", program,
               input="".join(f"{address:#x}\n" for address in addresses))
    return {int(answer["Address"], 16): [(frame["FunctionName"], os.path.basename(frame["FileName"]), frame["Line"])
                                         for frame in answer["Symbol"]]
            for answer in map(json.loads, text.splitlines())}


def compile_inlined(directory, compiler, extra=""):
    source = WORKLOADS / "inlined.cpp"
    flags = f"-O2 -g -fno-exceptions {extra}"
    shell(directory, f"{compiler} {flags} -c {source} -DFIRST -o first.o; {compiler} {flags} -c {source} -o second.o;"
                     f"{compiler} {flags} first.o second.o -Wl,--build-id -o app")
    return directory / "app"


def own_addresses(program):
    return [address for name, addresses in function_ranges(program).items() for address in addresses
            if name.startswith(("main", "_Z"))]


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    """The frames of a compiler's plain build. Other forms of debug data leave the code as it is."""
    @functools.cache
    def of(compiler):
        program = compile_inlined(tmp_path_factory.mktemp("plain"), compiler)
        frames = symbolized(program, own_addresses(program))
        assert sum(len(chain) == 3 for chain in frames.values()) > 20
        return frames
    return of


def assert_frames(xprof, expected):
    qualified = {"Sum": "shapes::Sum", "Area": "shapes::Square::Area"}
    assert frames_by_address(xprof) == {address: [(qualified.get(name, name), file, line) for name, file, line in chain]
                                        for address, chain in expected.items()}


GCC4, GCC5, CLANG4, CLANG5 = "gcc -gdwarf-4", "gcc -gdwarf-5", "clang -gdwarf-4", "clang -gdwarf-5"
SPLIT = "-gsplit-dwarf"
PACK = "llvm-dwp first.dwo second.dwo -o app.dwp; rm *.dwo;"
SEPARATE = "objcopy --only-keep-debug app app.debug; strip app; objcopy --add-gnu-debuglink=app.debug app;"
DWZ = "cp app twin; dwz -m common -M common app twin;"
DWZ5 = "cp app twin; dwz -5 -m common -M common app twin;"
ZSTD = "objcopy --compress-debug-sections=zstd"
ZDEBUG = "objcopy --compress-debug-sections=zlib-gnu"
FAR = ["-search-dir", "far"]

FORMS = {  # Compiler, more flags, what is done to the files, options.
    "dwo, gcc, 4": (GCC4, SPLIT, "", []),
    "dwo, gcc, 5, type units": (GCC5, SPLIT + " -fdebug-types-section", "", []),
    "dwo, clang, 5, moved": (CLANG5, SPLIT, "mv *.dwo far", FAR),
    "dwo, compressed": (GCC5, SPLIT, f"{ZSTD} first.dwo; {ZDEBUG} second.dwo", []),
    "dwp, gcc, 4, GNU": (GCC4, SPLIT, "dwp -e app; rm *.dwo", []),
    "dwp, gcc, 4, LLVM": (GCC4, SPLIT, PACK, []),
    "dwp, gcc, 5": (GCC5, SPLIT, PACK, []),
    "dwp, clang, 4, frames in the skeleton": (CLANG4, SPLIT + " -fsplit-dwarf-inlining", PACK, []),
    "dwp, clang, 5": (CLANG5, SPLIT, PACK, []),
    "dwp, zstd, with a debug file": (CLANG5, SPLIT, PACK + SEPARATE + f"{ZSTD} app.dwp; mv app.d* far", FAR),
    "dwz, relative": (GCC5, "", DWZ, []),
    "dwz, 4": (GCC4, "", DWZ, []),
    "dwz, .debug_sup": (GCC5, "", DWZ5, []),
    "dwz, .debug_sup, moved": (GCC5, "", DWZ5 + "mv common far", FAR),
    "dwz, by build id": (GCC5, "", DWZ + r"id=$(readelf -n common | sed -n 's/.*Build ID: \(..\)/\1\//p');"
                         "install -D common far/.build-id/$id.debug; rm common", FAR),
    "dwz, in the sysroot": (GCC5, "", "mkdir -p far/usr/lib/debug/.dwz; cp app twin; dwz -m far/usr/lib/debug/.dwz/x "
                            "-M /usr/lib/debug/.dwz/x app twin", ["-sysroot", "far"]),
    "dwz, beside a zlib debug file": (GCC5, "", DWZ + SEPARATE + "objcopy --compress-debug-sections app.debug;"
                                      "mkdir .debug; mv app.debug common .debug", []),
    "dwz, zstd": (GCC5, "", DWZ + f"{ZSTD} common; {ZSTD} app", []),
    "zstd, in a debug file": (GCC5, "", SEPARATE + f"{ZSTD} app.debug", []),
    "zdebug": (GCC5, "", f"{ZDEBUG} app", []),
    "zdebug, in a debug file": (GCC4, "", SEPARATE + f"{ZDEBUG} app.debug", []),
}


def prepare(xprof, compiler, flags, script):
    program = compile_inlined(xprof.dir, compiler, flags)
    shell(xprof.dir, "mkdir -p far;" + script)
    return program


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_debug_data(xprof, truth, form):
    compiler, flags, script, options = FORMS[form]
    said = import_addresses(xprof, prepare(xprof, compiler, flags, script), truth(compiler), *options)
    assert_frames(xprof, truth(compiler))
    assert "missing" not in said


def test_a_supplement_that_holds_only_strings(xprof):
    (xprof.dir / "app.c").write_text(
        "static inline __attribute__((always_inline)) void inlined_helper(void) { __asm__ volatile(\"nop\"); }\n"
        "void leaf(void) { inlined_helper(); }\n")
    shell(xprof.dir, "gcc -O2 -g -shared app.c -o app;" + DWZ)
    assert ".debug_info" not in run("readelf", "-S", xprof.dir / "common")
    start = function_ranges(xprof.dir / "app")["leaf"][0]
    import_addresses(xprof, xprof.dir / "app", [start])
    assert frames_by_address(xprof) == {start: [("inlined_helper", "app.c", 1), ("leaf", "app.c", 2)]}


@pytest.mark.parametrize("compiler, flags, script, files, named", [
    (GCC5, SPLIT, "", "first.dwo second.dwo", "first.dwo"), (GCC4, SPLIT, PACK, "app.dwp", ".dwp"),
    (GCC5, "", DWZ, "common", "supplement common"), (GCC5, "", DWZ5, "common", "supplement common")],
    ids=["dwo", "dwp", "dwz", "debug_sup"])
def test_a_part_of_another_build_is_refused_and_the_remedy_works(xprof, truth, compiler, flags, script, files, named):
    program = prepare(xprof, compiler, flags, script)
    (xprof.dir / "other").mkdir()
    compile_inlined(xprof.dir / "other", compiler, flags + " -DArea=Wrong")
    shell(xprof.dir, f"mv {files} far; cd other; {script} mv {files} ..")
    said = import_addresses(xprof, program, truth(compiler))
    assert MISSING in said and named in said and "-finalize -search-dir" in said
    frames = frames_by_address(xprof)
    assert "Wrong" not in str(frames)
    assert {address: chain[0][2] for address, chain in frames.items()} == \
        {address: chain[0][2] for address, chain in truth(compiler).items()}
    assert MISSING not in xprof("-finalize", *FAR).err
    xprof("-finalize")  # Without the file again, which must lose nothing.
    assert_frames(xprof, truth(compiler))


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_split_dwarf_without_lengths_is_named_and_the_remedy_works(xprof, version):
    """GCC 12 writes it for RISC-V."""
    source = WORKLOADS / "shares.c"
    shell(xprof.dir, f"riscv64-linux-gnu-gcc -O2 -g {version} {SPLIT} {source} -o app")
    addresses = function_ranges(xprof.dir / "app")["with_inlined"][::2]
    said = import_addresses(xprof, xprof.dir / "app", addresses, architecture="riscv64")
    assert MISSING in said and "a length of zero" in said and "without -gsplit-dwarf" in said
    assert {chain[0][0] for chain in frames_by_address(xprof).values()} == {"with_inlined"}

    shell(xprof.dir, f"riscv64-linux-gnu-gcc -O2 -g {version} {source} -o app")
    assert MISSING not in import_addresses(xprof, xprof.dir / "app", addresses, architecture="riscv64")
    assert "inlined_part" in {chain[0][0] for chain in frames_by_address(xprof).values()}


def test_a_stripped_program_is_not_said_to_lack_its_supplement(xprof, truth):
    program = prepare(xprof, GCC5, "", DWZ + "strip app; rm common")
    assert ".gnu_debugaltlink" in run("readelf", "-SW", program)
    said = import_addresses(xprof, program, truth(GCC5))
    assert "Symbols are missing" in said and MISSING not in said


def test_damaged_debug_data_never_crashes(xprof, truth):
    program = prepare(xprof, CLANG5, SPLIT, PACK)
    import_addresses(xprof, program, truth(CLANG5))
    package = xprof.dir / "app.dwp"
    whole = package.read_bytes()
    chance = random.Random(1)
    for _ in range(20):
        damaged = bytearray(whole)
        for _ in range(10):
            damaged[chance.randrange(len(whole))] = chance.randrange(256)
        package.write_bytes(damaged)
        xprof("-finalize")


def test_a_section_that_cannot_be_unpacked_is_named(xprof, truth):
    program = prepare(xprof, GCC5, "", f"cp app far/app.debug; {ZSTD} app")
    zstd_magic = b"\x28\xb5\x2f\xfd"
    program.write_bytes(program.read_bytes().replace(zstd_magic, bytes(4)))
    assert "cannot be unpacked" in import_addresses(xprof, program, truth(GCC5))
    xprof("-finalize", *FAR)
    assert_frames(xprof, truth(GCC5))


@pytest.mark.parametrize("flags, script, part", [(SPLIT, PACK, "app.dwp"), ("", DWZ, "common")], ids=["dwp", "dwz"])
def test_parts_of_a_binary_that_is_only_in_the_cache(one_cpu, xprof, sshd, flags, script, part):
    """The binary is gone before its samples get their names."""
    program = prepare(xprof, GCC4, flags, script + f"mv {part} far")
    xprof("-target", "node", *FAR, "--", "sh", "-c", f"exec 3<{program}; rm {program}; exec /proc/self/fd/3")
    assert xprof.stacks().under("First", "shapes::Sum") > 0


def test_a_32_bit_program(xprof, truth):
    compiler = "gcc -m32 -fPIC -fvisibility=hidden -shared -nostdlib"
    program = prepare(xprof, compiler, "", "cp app far; strip app")
    assert "Symbols are missing" in import_addresses(xprof, program, truth(compiler), architecture="i686")
    xprof("-finalize", *FAR)
    assert_frames(xprof, truth(compiler))
    listing = xprof.rows("hotspots", "-source-object", "function=First", "-group-by", "address")
    assert any((row["Assembly"] or "").startswith("push e") for row in listing)


BOTH = "first_twin [or second_twin]"
PROVEN = ["first_twin", "second_twin"]
ICF = "-ffunction-sections -Wl,--icf=all -fuse-ld="
NO_GCC_ICF = "gcc -fno-ipa-icf "
FOLDS = {  # How it is built, whether from two units, and the names under the two calls.
    "lld": ("clang -g " + ICF + "lld", False, PROVEN),
    "lld, two units": ("clang -g " + ICF + "lld", True, PROVEN),
    "lld, split": ("clang -g -gsplit-dwarf " + ICF + "lld", True, PROVEN),
    "lld, C++": ("clang -xc++ -g " + ICF + "lld", True, PROVEN),
    "lld, no debug data": ("clang " + ICF + "lld", False, [BOTH, BOTH]),
    "mold": (NO_GCC_ICF + "-g " + ICF + "mold", True, PROVEN),
    "gold, DWARF 4": (NO_GCC_ICF + "-gdwarf-4 " + ICF + "gold", True, PROVEN),
    "gold drops a static's symbol": (NO_GCC_ICF + "-g -DLINKAGE=static " + ICF + "gold", False, PROVEN),
    "gcc, static": ("gcc -g -DLINKAGE=static", False, PROVEN),
    "gcc, static, C++": ("gcc -xc++ -g -DLINKAGE=static", False, PROVEN),
    "gcc, static, no debug data": ("gcc -DLINKAGE=static", False, [BOTH, BOTH]),
    "gcc, link-time": ("gcc -g -flto -Wl,-u,wrapper,-u,single", True, PROVEN),
    "gcc leaves a jump": ("gcc -g", False, [BOTH, BOTH]),
    "gcc leaves a jump, aarch64": (CROSS + "gcc -g", False, [BOTH, BOTH]),
}


@pytest.mark.parametrize("kind", FOLDS)
def test_folded_functions(xprof, kind):
    command, has_two_units, expected = FOLDS[kind]
    tools = CROSS if command.startswith(CROSS) else ""
    for unit, part in ((1, 1), (2, 2)) if has_two_units else ((1, 3),):
        (xprof.dir / f"unit{unit}.c").write_text(f'#define SPLIT {part}\n#include "{WORKLOADS}/twins.c"\n')
    shell(xprof.dir, f"{command} -O2 -fno-inline unit?.c -o app")
    program = xprof.dir / "app"
    ranges = function_ranges(program, tools)
    first_call, second_call, single_call = calls_in(program, "main", tools)
    shared, single = (ranges[call[2]][0] for call in (first_call, single_call))
    assert ranges[second_call[2]][0] == shared, "the functions were not folded"

    recording = Recording("aarch64" if tools else "x86_64")
    recording.event("cycles")
    recording.start(program)
    recording.sample([BIAS + shared, BIAS + first_call[1]], period=1)
    recording.sample([BIAS + shared, BIAS + second_call[1]], period=10)
    recording.sample([BIAS + shared], period=100)
    recording.sample([BIAS + single, BIAS + single_call[1]], period=1000)
    said = recording.import_into(xprof)
    weights = {row["Function"]: row["Hardware Event Count:cycles"] for row in xprof.rows("hotspots")}
    name_of_single = next(name for name, weight in weights.items() if weight == 1000)
    del weights[name_of_single]
    assert weights == ({BOTH: 111} if expected[0] == BOTH else {expected[0]: 1, expected[1]: 10, BOTH: 100})
    # Without debug data, nothing tells a folding linker's work from a plain alias.
    assert ("[or" in name_of_single) == (kind == "lld, no debug data")
    assert "identical functions share" in said and "-fno-ipa-icf" in said
    assert BOTH in [row["Function"] for row in xprof.rows("hotspots", "-filter", "function=first_twin")]


@pytest.mark.parametrize("library", ["libc.so.6", "libm.so.6", "libstdc++.so.6"])
def test_aliases_in_the_systems_libraries_are_no_folds(xprof, library):
    """read and __read, or a constructor's two symbols, are one function."""
    path = xprof.dir / library
    shutil.copy(run("gcc", f"-print-file-name={library}").strip(), path)
    starts = [line.split()[0] for line in run("nm", "-D", "--defined-only", path).splitlines() if line.split()[1] in "TW"]
    shared = {int(start, 16) for start, after in zip(sorted(starts), sorted(starts)[1:]) if start == after}
    assert len(shared) > 100
    import_addresses(xprof, path, shared)
    marked = [row["Function"] for row in xprof.rows("hotspots") if "[or " in row["Function"]]
    if library.startswith("libstdc++"):  # GCC did fold some of its small virtual functions.
        marked = [name for name in marked if not re.search(r"::(do_\w+|what|__is_\w+) \[or ", name)]
    assert marked == []


GO_BUILDS = {  # Sources, flags, architecture.
    "plain": (["gopher.go"], [], "amd64"),
    "pie": (["gopher.go"], ["-buildmode=pie"], "amd64"),
    "cgo, pie": (["gopher.go", "gopher_cgo.go"], ["-buildmode=pie"], "amd64"),
    "aarch64": (["gopher.go"], [], "arm64"),
}


@pytest.mark.parametrize("kind", GO_BUILDS)
def test_a_stripped_go_program_equals_its_debug_data(xprof, kind):
    """Put another Go first in PATH to try its layout."""
    sources, flags, architecture = GO_BUILDS[kind]
    tools = CROSS if architecture == "arm64" else ""
    settings = {"GOCACHE": str(BUILD / "tests/go-cache"), "GO111MODULE": "off", "GOARCH": architecture, "CC": "gcc",
                "CGO_ENABLED": str(int(len(sources) > 1))}
    whole, program = xprof.dir / "whole", xprof.dir / "app"
    run("go", "build", *flags, "-o", whole, *sources, cwd=WORKLOADS, env={**os.environ, **settings})
    run(f"{tools}strip", whole, "-o", program)
    ranges = function_ranges(whole, tools)
    addresses = [*ranges["main.sum"][::4], *ranges["runtime.mallocgc"][:1000:4], *ranges["runtime.newstack"][:1000:4]]
    said = import_addresses(xprof, program, addresses, architecture="aarch64" if tools else "x86_64")
    frames = frames_by_address(xprof)
    assert ["main.(*square).area", "main.doubled", "main.sum"] in [[frame[0] for frame in chain] for chain in frames.values()]
    assert frames == symbolized(whole, addresses)
    assert "missing" not in said
    assert "total += doubled" in xprof("-R", "hotspots", "-source-object", "function=main.sum").out
    listing = xprof.rows("hotspots", "-source-object", "function=runtime.mallocgc", "-group-by", "address")
    assert int(listing[0]["Code Location"], 16) == ranges["runtime.mallocgc"][0]
    assert any(row["Assembly"].endswith("<runtime.morestack_noctxt>") for row in listing)
    if "plain_c" in ranges:
        import_addresses(xprof, program, ranges["plain_c"][:1])
        assert re.fullmatch("plain_c|func@.*", xprof.rows("hotspots")[0]["Function"])


def test_the_assembly_view_has_the_text_of_a_header_without_samples(xprof):
    cold_line = "static inline void never(volatile long* flag) { *flag = 7; }"
    (xprof.dir / "cold.h").write_text(cold_line + "\n")
    (xprof.dir / "app.c").write_text("""#include "cold.h"
        int main(int argc, char** argv) {
          volatile long count = 0;
          if (argc > 1) never(&count);
          while (count < 100000000) ++count;
        }""")
    run("gcc", "-O2", "-g", "app.c", "-o", "app", cwd=xprof.dir)
    xprof("./app")

    done = xprof("-report", "hotspots", "-source-object", "function=main", "-group-by", "address")
    assert cold_line in done.out and "was not found" not in done.err
