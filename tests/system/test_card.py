"""The emulated card: another architecture, dropbear, busybox and no SFTP."""
import re
import shutil

import pytest

from harness import build, check_shares, digest_of, run, wait_until
from servers import Card

USERS = pytest.mark.parametrize("host", ["mic0", "mic0-user"])


@USERS
def test_an_uploaded_app_is_profiled_rightly(xprof, card_machine, host):
    card = card_machine.card
    done = xprof(*card.options(host), "--", card_machine.build("shares.c"), "2")
    assert re.search("Uploading|has kept", done.err) and "Warning" not in done.err
    summary = check_shares(xprof, done.out)
    assert (summary["Architecture"], summary["Computer Name"]) == (card.architecture, "mic0")
    assert summary["Collector Type"] == ("perf_event" if host == "mic0" else "ptrace")
    wait_until(lambda: "run-" not in card.shell("ls .cache/xprof/agents", host))


def test_kernel_functions_are_named(xprof, card):
    xprof(*card.options(), "--", "ls", "-lR", "/sys/class", "/sys/bus")
    kernel = [row["Function"] for row in xprof.rows("hotspots") if row["Module"] == "vmlinux"]
    known = set(card.shell("cut -d' ' -f3 /proc/kallsyms | cut -d. -f1 | cut -f1").split())
    assert any("kernfs" in name for name in kernel) and set(kernel) <= known


# An ordinary user gets the ptrace driver, which can sample so short a program only while both of the card's CPUs run.
@pytest.mark.parametrize("host", ["mic0", pytest.param("mic0-user", marks=pytest.mark.alone)])
def test_ls_gets_a_profile_every_time(xprof, card, host):
    for _ in range(20):
        xprof(*card.options(host), "--", "ls", "-CF", "/usr/bin")
        assert {row["Module"] for row in xprof.rows("hotspots")} & {"busybox", "vmlinux"}


@pytest.mark.parametrize("way", ["run path", "search dir", "sysroot"])
def test_missing_libraries_are_uploaded(xprof, exact_card, way):
    directory = xprof.dir / "root/usr/lib"
    directory.mkdir(parents=True)
    library = build("library.c", "-shared", "-fPIC", cross=True, name="libmine.so")
    shutil.copy(library, directory)
    run_path = ["-Wl,-rpath,$ORIGIN/root/usr/lib"] if way == "run path" else []
    app = xprof.copy(build("uses_library.c", f"-L{library.parent}", "-lmine", *run_path, cross=True))
    options = {"search dir": ["-search-dir", directory], "sysroot": ["-sysroot", "root"]}.get(way, [])
    if options:
        xprof.refuses(*exact_card.options(), app, status=3, saying="libmine.so is missing")
    done = xprof(*exact_card.options(), *options, app)
    assert "libmine.so" in done.err and "Uploading /usr" not in done.err
    assert xprof.stacks().under("in_library") > 100000


def test_the_targets_copy_wins_and_is_pulled_for_its_symbols(xprof, card):
    app = xprof.copy(build("family.c", cross=True))
    card.shell(f"mkdir -p {xprof.dir}")
    card.put(build("shares.c", cross=True), app)
    done = xprof(*card.options(), app, "0.5")
    assert f"Running the target's {app}, which differs" in done.err
    assert xprof.rows("hotspots")[0]["Function"] == "shared_leaf"


def test_an_app_for_the_host_is_refused(xprof, card):
    xprof.refuses(*card.options(), build("shares.c"), status=3, saying=["built for x86_64", "aarch64"])


def test_arguments_and_streams_pass_through_busybox(xprof, card):
    done = xprof(*card.options(), "sh", "-c", 'printf "[%s]" "$@"; cat', "sh", "a b", "", "$x\n'", data=b"\0\xff" * 99999)
    assert done.raw == b"[a b][][$x\n']" + b"\0\xff" * 99999


# The app times a fork and a wait by the card's real clock. While the card's CPUs take turns on the host, each stop of any
# tracer lasts tens of milliseconds, and the app cannot tell those from a timeout that began again.
@pytest.mark.alone
def test_ptrace_disturbs_nothing_on_arm(xprof, card):
    done = xprof(*card.options("mic0-user"), build("undisturbed.c", cross=True))
    assert done.out == run(build("undisturbed.c")), done.err


def test_results_outlive_their_card(xprof):
    doomed = Card(xprof.dir / "card")
    try:
        app = xprof.copy(build("shares.c", cross=True))
        xprof(*doomed.options(), "-r", "whole", app, "0.5")
        reports = [["-R", name, "-r", "whole"] for name in ("summary", "hotspots", "top-down", "folded")]
        before, stored = [xprof(*report).out for report in reports], digest_of(xprof.dir / "whole")
        process = xprof.start(*doomed.options(), "-r", "cut", app, "100")
        wait_until(lambda: (xprof.dir / "cut/stream-0.xps").exists()
                   and xprof.summary("-r", "cut", status=2).get("CPU Time", 0) > 1)
    finally:
        doomed.stop()
    assert "link to mic0" in xprof.finish(process, status=2, timeout=30).err
    assert xprof.summary("-r", "cut", status=2)["Result State"] == "incomplete"
    assert xprof.rows("hotspots", "-r", "cut", status=2)[0]["Function"] == "shared_leaf"
    assert xprof.summary("-r", "cut", status=2)["CPU Time"] > 1

    shutil.copy(build("family.c", cross=True), app)
    shutil.rmtree(xprof.dir / "cache")
    assert [xprof(*report).out for report in reports] == before
    assert digest_of(xprof.dir / "whole") == stored
