"""What a result records of its target's CPU, against lscpu and against what the cards are booted with."""
import collections
import json
import os
import platform

import pytest

from harness import ROOT, build, run

# The widest first. Each has the flag by which the kernel announces it.
X86_VECTORS = [("avx512f", "AVX-512", 512), ("avx2", "AVX2", 256), ("avx", "AVX", 256), ("sse2", "SSE2", 128)]


def vectors_in(summary):
    return summary["Vector Instruction Set"], summary["Vector Register Width"]


def widest_x86_vectors(cpu_description):
    return next((name, bits) for flag, name, bits in X86_VECTORS if flag in cpu_description.split())


def time_by(xprof, grouping, column, *options):
    return {row[column]: row["CPU Time"] for row in xprof.rows("hotspots", "-group-by", grouping, *options)}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the flags are those of x86-64")
def test_the_vectors_are_the_widest_that_lscpu_lists(xprof):
    xprof("ls")
    assert vectors_in(xprof.summary()) == widest_x86_vectors(run("lscpu"))


@pytest.mark.parametrize("grouping, column, field", [("core", "Physical Core", "core"), ("package", "Package", "socket")])
def test_cpus_add_up_as_lscpu_groups_them(xprof, grouping, column, field):
    cpus = sorted(os.sched_getaffinity(0))[:4]
    xprof("sh", "-c", "; ".join(f"taskset -c {cpu} {build('budget.c')} 0.05 0" for cpu in cpus))
    part_of_cpu = {row["cpu"]: row[field] for row in json.loads(run("lscpu", "--json", "--extended=CPU,CORE,SOCKET"))["cpus"]}
    expected = collections.Counter()
    for cpu, seconds in time_by(xprof, "cpuid", "Logical Core").items():
        expected[part_of_cpu[cpu]] += seconds
    assert time_by(xprof, grouping, column) == pytest.approx(dict(expected))

    last = part_of_cpu[cpus[-1]]
    assert time_by(xprof, grouping, column, "-filter", f"{grouping}={last}") == pytest.approx({last: expected[last]})


def test_an_older_result_has_no_cores(xprof):
    older = ["-r", ROOT / "tests/results/c32439d/hotspots"]
    assert list(time_by(xprof, "core", "Physical Core", *older)) == ["unavailable"]
    assert vectors_in(xprof.summary(*older)) == ("unavailable", "unavailable")


def test_the_x86_card_has_the_vectors_that_its_kernel_lists(xprof, x86_card):
    # A card in real time gets no timer interrupts while the host holds it up, so `ls` may end without a sample.
    xprof(*x86_card.options(), build("budget.c", "-static", compiler="x86_64-linux-gnu-gcc"), "0.2", "0")
    assert vectors_in(xprof.summary()) == widest_x86_vectors(x86_card.shell("cat /proc/cpuinfo"))
    assert list(time_by(xprof, "core", "Physical Core")) == [0]


def test_an_arm_card_without_sve_has_neon(xprof, card):
    xprof(*card.options(), build("budget.c", cross=True), "0.2", "0")
    assert vectors_in(xprof.summary()) == ("NEON", 128)


def test_an_arm_card_with_sve_has_its_kernels_default_length(xprof, exact_card):
    default_bytes = int(exact_card.shell("cat /proc/sys/abi/sve_default_vector_length"))
    xprof(*exact_card.options(), "ls")
    assert vectors_in(xprof.summary()) == ("SVE", 8 * default_bytes)


def test_a_risc_v_card_without_the_extension_has_no_vectors(xprof, riscv_card):
    xprof(*riscv_card.options(), "ls")
    assert vectors_in(xprof.summary()) == ("none", 0)
