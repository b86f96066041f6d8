"""xprof's listings against objdump's, on whole libraries and on the vector code of each machine."""
import platform
import re

import pytest

from harness import BUILD, ROOT, build, run

VECTOR_FLAGS = ("-O3", "-ffast-math", "-lm")
needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs this machine's own x86-64 compiler and libraries")


def listings(binary, machine, directory):
    """xprof's and objdump's, each as texts by address."""
    tools = f"{machine}-linux-gnu-"
    dump = run(f"{tools}objdump", "-d", "-z", "-w", "--no-show-raw-insn", "-j", ".text", binary)
    expected = {int(address, 16): text for address, text in re.findall(r"^ +(\w+):\t(.*)", dump, re.MULTILINE)}
    run(f"{tools}objcopy", "-O", "binary", "-j", ".text", binary, directory / "text")
    printed = run(BUILD / "tests/list_instructions", machine, directory / "text", min(expected))
    return {int(address, 16): text for address, text in re.findall(r"^(\w+)\t(.*)", printed, re.MULTILINE)}, expected


def check_against_objdump(binary, machine, directory):
    listed, expected = listings(binary, machine, directory)
    assert listed.keys() == expected.keys()
    is_data = re.compile(r"\(bad\)|\.inst|\.\d?byte|\.word|\.short|unimp")
    undecoded = {hex(at): expected[at] for at, text in listed.items()
                 if text.startswith("(bytes") and not is_data.search(expected[at])}
    assert undecoded == {}

    # Where objdump ends a jump or a call with its target, the two must agree on that too.
    for address, text in expected.items():
        jump = re.match(r"(?:bnd )?(?:j|call|b|cb|tb)[^#]*[\s,]([0-9a-f]+) <", text)
        if jump and not text.startswith(("jalr", "jr")):
            assert re.search(f" 0x{jump[1]}( <|$)", listed[address]), (text, listed[address])
    return listed


@pytest.mark.parametrize("machine, name", [("x86_64", "libm.so.6"), ("x86_64", "libmvec.so.1"), ("x86_64", "libc.so.6"),
                                           ("aarch64", "libm.so.6"), ("aarch64", "libc.so.6"), ("riscv64", "libm.so.6")])
def test_every_instruction_of_a_library_is_where_objdump_has_it(tmp_path, machine, name):
    library = run(f"{machine}-linux-gnu-gcc", f"-print-file-name={name}").strip()
    assert len(check_against_objdump(library, machine, tmp_path)) > 10000


@pytest.mark.parametrize("machine, flags, register", [
    ("x86_64", ("-march=skylake-avx512", "-mprefer-vector-width=512"), r"zmm\d+ ?\{k"),
    ("aarch64", ("-march=armv8.2-a+sve",), r"p\d/m, z\d+\.s")])
def test_masked_vectors_are_decoded(tmp_path, machine, flags, register):
    program = build("masked_vectors.c", *flags, *VECTOR_FLAGS, compiler=f"{machine}-linux-gnu-gcc")
    assert any(re.search(register, text) for text in check_against_objdump(program, machine, tmp_path).values())


def test_riscv_vectors_are_decoded(tmp_path):
    flags = ["--target=riscv64-linux-gnu", "-march=rv64gcv", "-mno-relax", "-mllvm", "-riscv-v-vector-bits-min=256", "-c"]
    program = build("masked_vectors.c", *flags, "-O3", "-ffast-math", compiler="clang")
    listed, expected = listings(program, "riscv64", tmp_path)
    assert listed.keys() == expected.keys()
    # objdump has a short name for an operation on a register with itself.
    vectors = {at: text.split()[0].replace("vfabs.v", "vfsgnjx.vv") for at, text in expected.items() if text.startswith("v")}
    assert len(vectors) > 20 and {address: listed[address].split()[0] for address in vectors} == vectors


@needs_x86
@pytest.mark.parametrize("flags, callee", [((), "clock_gettime@plt"), (("-fno-plt",), "clock_gettime")])
def test_calls_have_names_and_branches_labels(xprof, flags, callee):
    xprof(build("loops.c", *flags), "0.2")
    rows = xprof.rows("hotspots", "-source-object", "function=vector_and_scalar", "-group-by", "address")
    assert sum(row["Assembly"].startswith("call") and row["Assembly"].endswith(f"<{callee}>") for row in rows) == 3

    address_of_label = {row["Label"]: row["Code Location"] for row in rows if row["Label"]}
    branches = [row["Assembly"].split() for row in rows if row["Assembly"].startswith("j")]
    assert len(branches) >= 3 and all(address_of_label[label.strip("<>")] == address for _, address, label in branches)


def test_only_code_that_needs_the_plug_in_misses_it(xprof):
    (xprof.install().parent / "xprof-llvm.so").unlink()
    loops = ["-R", "hotspots", "-group-by", "loop", "-r"]
    assert "[Loop at line" in xprof(*loops, ROOT / "tests/results/c32439d/hotspots").out
    xprof.refuses(*loops, ROOT / "tests/results/version-2/offload", status=2, saying=["xprof-llvm.so", "install xprof again"])
