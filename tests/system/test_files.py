"""Code keeps its names and stacks wherever its file is, and what xprof keeps of files is bounded."""
import json
import sys

import pytest

from harness import WORKLOADS, build, descriptor_limit, needs_root, run
from machines import DRIVERS, SKIPPED, assert_always_under, heaviest

MEBIBYTE = 1 << 20
PLUGIN_FLAGS = ("-shared", "-fPIC", "-nostdlib", "-Wl,-e,plugin_work,-z,max-page-size=4096,-z,separate-code")
MANY_PROGRAMS = [sys.executable, WORKLOADS / "many_programs.py"]

# Where the file is gone before the agent can open it, only memory is left, which holds no private names.
ANY_LEAF = "(private_leaf|func@0x[0-9a-f]+)"
LEAVES = {"deleted": ANY_LEAF, "replaced": ANY_LEAF, "memfd": ANY_LEAF, "memory": ANY_LEAF,
          "bundle": "private_leaf", "moved": "private_leaf"}


def assert_in_plugin(stacks, way):
    assert stacks.share("main", "plugin_work") > 0.9, heaviest(stacks)
    assert_always_under(stacks, "plugin_work;.+", f"main;plugin_work;{LEAVES[way]}")


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("way", LEAVES)
def test_code_that_is_not_at_its_path_for_an_ordinary_user(xprof, way, driver):
    app = xprof.copy(build("loaders.c"))
    plugin = xprof.copy(build("plugin.c", *PLUGIN_FLAGS))
    xprof.become_ordinary_user()
    done = xprof("-knob", f"driver={driver}", "--", app, way, plugin, "0.5")
    assert "Warning" not in done.err
    assert_in_plugin(xprof.stacks(), way)


@pytest.mark.parametrize("way", LEAVES)
def test_code_that_is_not_at_its_path_on_the_card(xprof, exact_card, way):
    directory = f"/tmp/{xprof.dir.name}"
    exact_card.shell(f"mkdir -m 777 {directory}")
    exact_card.put(build("plugin.c", *PLUGIN_FLAGS, cross=True), f"{directory}/plugin")
    xprof(*exact_card.options("mic0-user"), "-app-working-dir", directory, "--", build("loaders.c", cross=True), way,
          "plugin", "0.2")
    exact_card.shell(f"rm -r {directory}")
    assert_in_plugin(xprof.stacks(), way)


@needs_root
@pytest.mark.parametrize("driver", DRIVERS)
def test_a_job_that_deletes_its_programs_gets_its_disk_back(xprof, driver):
    program = build("ballast.c", f"-DBALLAST_BYTES={MEBIBYTE}")
    job = f"""set -e; mkdir scratch; mount -t tmpfs -o size=4m none scratch
        for number in $(seq 30); do cp {program} scratch/test$number; scratch/test$number 0.02; rm scratch/test$number; done
        umount scratch; echo passed"""
    assert xprof("-knob", f"driver={driver}", "--", "sh", "-c", job, wrapper=["unshare", "-m"]).out == "passed\n"
    assert_always_under(xprof.stacks(), "work", "main;work")


@pytest.mark.parametrize("driver", DRIVERS)
def test_more_programs_than_descriptors_keep_their_names_and_stacks(one_cpu, xprof, where, driver):
    count = 300
    done = xprof(*where, "-knob", f"driver={driver}", "-app-working-dir", xprof.dir, "--", *MANY_PROGRAMS, str(count),
                 build("ballast.c"), "0.01", wrapper=descriptor_limit("256"))
    assert json.loads(done.out)["descriptors"] < 100
    rows = xprof.rows("hotspots", "-group-by", "module,function")
    programs = [row for row in rows if row["Module"].startswith("program") and row["CPU Time"] > 0.002]
    assert len(programs) > 0.9 * count
    assert not [row for row in programs if row["Function"].startswith(("func@", "["))]
    assert_always_under(xprof.stacks(), "work", "main;work")


def test_large_programs_fill_neither_the_agent_nor_the_cache(one_cpu, xprof):
    xprof.env["XPROF_CACHE_MB"] = "20"
    done = xprof("--", *MANY_PROGRAMS, "40", build("ballast.c", f"-DBALLAST_BYTES={4 * MEBIBYTE}"), "0.02")
    assert json.loads(done.out)["peak_kib"] < 64 << 10
    assert len({row["Module"] for row in xprof.rows("hotspots", "-filter", "function=work")}) == 40
    assert sum(file.stat().st_size for file in (xprof.dir / "cache").rglob("*") if file.is_file()) <= 20 * MEBIBYTE


def test_a_deferred_result_whose_binaries_exceed_the_cache_says_so(xprof):
    xprof.env["XPROF_CACHE_MB"] = "1"
    done = xprof("-finalization-mode=deferred", "--", build("ballast.c", f"-DBALLAST_BYTES={4 * MEBIBYTE}"), "0.1")
    assert "for a later -finalize" in done.err


def test_a_program_that_is_overwritten_in_place_is_never_named_by_its_successor(one_cpu, xprof):
    job = f"cp {build('ballast.c')} app; ./app 0.2; cp {build('shares.c')} app; ./app 0.2"
    xprof("--", "sh", "-c", job)
    stacks = xprof.stacks()
    assert stacks.share("main", "work") > 0.3 and stacks.share("shared_leaf") > 0.2
    assert stacks.share(SKIPPED) < 0.02


def cut_in_half(data):
    return data[:len(data) // 2]


def zero_the_middle(data):
    third = len(data) // 3
    return data[:third] + bytes(third) + data[2 * third:]


@pytest.mark.parametrize("damage", [cut_in_half, zero_the_middle])
def test_damaged_copies_in_the_cache_are_replaced(xprof, card, damage):
    xprof.env["XDG_CACHE_HOME"] = str(xprof.dir / "cache")
    command = [*card.options(), "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=300"]
    xprof(*command)
    sound = {entry: entry.read_bytes() for entry in (xprof.dir / "cache/xprof/images").iterdir()}
    (kernel,) = [entry for entry in sound if entry.name.startswith("k")]
    for entry, data in sound.items():
        entry.write_bytes(damage(data))
    xprof(*command)
    assert kernel.read_bytes() == sound[kernel]
    assert xprof.stacks().share("vfs_read") > 0.5


def test_a_bad_bound_for_the_cache_is_refused(xprof):
    xprof.env["XPROF_CACHE_MB"] = "plenty"
    xprof.refuses("--", "true", status=1, saying="XPROF_CACHE_MB")


def test_old_agents_are_removed_from_a_target(xprof, sshd):
    xprof("-target", "node", "--", build("ballast.c"), "0.05")
    (current,) = sshd.dir.rglob("agent-*")
    for number in range(8):
        old = current.with_name(f"agent-{number:016x}")
        run("touch", "-d", f"{number + 1} days ago", old)
    xprof("-target", "node", "--", build("ballast.c"), "0.05")
    kept = {current.name, *(f"agent-{number:016x}" for number in range(3))}
    assert {agent.name for agent in sshd.dir.rglob("agent-*")} == kept
