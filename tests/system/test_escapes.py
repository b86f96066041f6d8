"""No program vanishes from a profile without a word."""
import os
import platform
import re
import subprocess

import pytest

from harness import assert_cpu_time, build, needs_root

DAEMON = 1
SECONDS = 0.3
WORK = f"0 compute {SECONDS}"
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="the 32-bit workload is for x86")


@pytest.fixture
def user_xprof(xprof):
    """An ordinary user, with a plain program, an execute-only one, a setuid one and a setuid starter."""
    for source, name, mode in [("manners.c", "plain", 0o755), ("manners.c", "unreadable", 0o711),
                               ("manners.c", "privileged", 0o4755), ("starter.c", "starter", 0o4755)]:
        program = xprof.copy(build(source)).rename(xprof.dir / name)
        os.chown(program, DAEMON, DAEMON)
        program.chmod(mode)
    xprof.become_ordinary_user()
    return xprof


def escape_warning(text):
    return re.search(r"xprof: Warning: .*escaped.*", text)[0]


@needs_root
@pytest.mark.clock
@pytest.mark.parametrize("driver, job, cause", [
    ("perf", f"./plain {WORK}; ./unreadable {WORK}; true", "but not read.*: unreadable"),
    ("perf", f"./plain {WORK}; exec ./privileged {WORK}", "setuid.*: privileged"),
    ("ptrace", f"./plain {WORK}; ./unreadable {WORK}", "but not read.*: unreadable")])
def test_a_hidden_program_is_named_and_measured(user_xprof, driver, job, cause):
    assert re.search(cause, escape_warning(user_xprof("-knob", f"driver={driver}", "sh", "-c", job).err))
    summary = user_xprof.summary()
    for row in ("CPU Time", "Unsampled CPU Time"):
        # Under ptrace, the traced calls of three starts count too.
        assert_cpu_time(row, summary[row], SECONDS, interval=0.004, stretches=4)


@needs_root
def test_an_app_that_is_hidden_from_its_start_is_named(user_xprof):
    done = user_xprof("./unreadable", *WORK.split(), status=2)
    assert re.search("escaped.*but not read.*: unreadable", done.err)


@needs_root
@pytest.mark.parametrize("job", [f"./starter ./plain {WORK}; true", f"exec ./starter /bin/sh -c './plain {WORK}; true'"])
def test_sampling_is_taken_up_again_after_a_starter(user_xprof, job):
    user_xprof("sh", "-c", job)
    assert user_xprof.stacks().share("main", "descend", "work") > 0.8


def test_an_exec_by_another_thread_is_no_escape(xprof):
    done = xprof("-start-paused", "-resume-after", "0.01", "--", "sh", "-c",
                 f"{build('manners.c')} 0 compute 0.05; {build('leaderless.c')} {build('manners.c')} {WORK}")
    assert "escaped" not in done.err  # With a pause, any gap at all is a warning.


@pytest.fixture
def narrow():
    return build("narrow.c", "-m32", "-nostdlib", "-static", "-fno-stack-protector")


@x86_only
def test_the_ptrace_driver_names_a_32_bit_program(xprof, narrow):
    done = xprof("-knob", "driver=ptrace", "sh", "-c", f"{build('manners.c')} 0 compute 0.1; {narrow}")
    assert re.search("32-bit programs: narrow", escape_warning(done.err))


@x86_only
def test_a_32_bit_program_has_leaves_that_are_marked_as_cut(xprof, narrow):
    done = xprof("-knob", "driver=perf", narrow)
    assert "32-bit" in done.err and "-fasynchronous-unwind-tables" not in done.err
    stacks = xprof.stacks()
    assert stacks.share("[Skipped stack frame(s)]") > 0.9 and stacks.under("_start", "count_down") == 0


@pytest.mark.parametrize("option", ["-target-pid", "-target-process"])
def test_attaching_after_the_first_thread_has_exited(xprof, option):
    app = xprof.copy(build("leaderless.c"))
    with subprocess.Popen([app], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "alone\n"
            xprof(option, str(process.pid if option == "-target-pid" else app), "-duration", "0.3")
        finally:
            process.kill()
    assert xprof.stacks().share("start_thread", "survive") > 0.9
    assert str(app) in xprof.summary()["Application Command Line"]
