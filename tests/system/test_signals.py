"""Each signal reaches the app once, whoever sends it, and only the user's insistence ends an app that goes on."""
import os
import signal
import subprocess

import pytest

from harness import build, wait_until
from processes import Terminal, family_of, is_alive, is_stopped, name_of, parent_of
from servers import Wire

# xprof passes signals on in order, so once this one has arrived, no copy of an earlier one is still to come.
SENTINEL = signal.SIGRTMAX
# SIGINT has tests of its own, since a second one ends the run; so have the signals that stop a job.
SET_APART = {signal.SIGKILL, signal.SIGSTOP, signal.SIGINT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU, SENTINEL}
CATCHABLE = sorted(map(int, signal.valid_signals() - SET_APART))
DRIVERS = ["perf", "ptrace"]


def counter(*numbers):
    return [str(build("signals.c")), *(str(int(number)) for number in numbers)]


class Job:
    """xprof around workloads/signals.c."""

    def __init__(self, xprof, options, command, **popen_options):
        self.xprof = xprof
        self.process = xprof.start("-return-app-exitcode", *options, "--", *command, bufsize=0, **popen_options)
        self.app = self.read_number()

    def read_number(self):
        return int(self.process.stdout.readline())

    def tell(self, letter):
        """Returns the signals that the app got before it had obeyed."""
        self.process.stdin.write(letter.encode())
        return sorted(map(int, iter(self.process.stdout.readline, b"done\n")))

    def received(self, at_least, xprof_pid=None):
        numbers = [self.read_number() for _ in range(at_least)]
        os.kill(xprof_pid or self.process.pid, SENTINEL)
        return sorted(numbers + list(iter(self.read_number, SENTINEL)))

    def processes(self):
        """Here and on the target."""
        keeper = self.app
        while name_of(keeper) != "xprof-keeper":
            keeper = parent_of(keeper)
        return list(dict.fromkeys(family_of(self.process.pid) + family_of(keeper)))

    def finish(self, status=0):
        done = self.xprof.finish(self.process, status=status, data=b"q")
        assert self.xprof.summary()["Result State"] == "complete"
        return done


@pytest.fixture(params=["local", "libssh", "ssh-command"])
def route(request):
    if request.param == "local":
        return []
    sshd = request.getfixturevalue("sshd")
    return ["-target", "node", *(["-ssh-command", f"ssh -F {sshd.config}"] if request.param == "ssh-command" else [])]


@pytest.mark.parametrize("driver", DRIVERS)
def test_every_signal_arrives_once_whoever_sends_it(xprof, route, driver):
    job = Job(xprof, [*route, "-knob", f"driver={driver}"], counter(*CATCHABLE, SENTINEL))
    everyone = job.processes()
    receivers = {"the group": [-job.process.pid], "xprof alone": [job.process.pid], "every process": everyone,
                 "pkill xprof": [pid for pid in everyone if "xprof" in name_of(pid)]}
    for sender, pids in receivers.items():
        for number in CATCHABLE:
            for pid in pids:
                os.kill(pid, number)
        assert job.received(len(CATCHABLE)) == CATCHABLE, sender
    assert "Warning" not in job.finish().err


def test_the_apps_own_signals_to_its_group_arrive_once_and_end_nothing(xprof, where):
    numbers = sorted([signal.SIGINT, signal.SIGUSR1, signal.SIGTERM])
    job = Job(xprof, where, counter(*numbers))
    for _ in range(2):
        assert job.tell("k") == numbers
    job.process.send_signal(SENTINEL)  # This app does not handle it.
    assert job.process.wait(60) == 128 + SENTINEL
    done = xprof.finish(job.process, status=None)
    assert done.out == "" and "Ctrl-C" not in done.err


def test_the_two_signals_of_timeout_are_one(xprof, where):
    job = Job(xprof, where, counter(signal.SIGTERM, SENTINEL), wrapper=["timeout", "1000"])
    job.process.send_signal(signal.SIGALRM)  # Its time is up.
    assert job.received(1, xprof_pid=family_of(job.process.pid)[1]) == [signal.SIGTERM]
    job.finish(status=124)


def test_an_app_in_a_group_of_its_own_still_hears_the_jobs(xprof):
    job = Job(xprof, [], counter(signal.SIGUSR1, SENTINEL))
    job.tell("g")
    os.killpg(job.process.pid, signal.SIGUSR1)
    assert job.received(1) == [signal.SIGUSR1]
    job.finish()


def test_a_signal_to_xprof_alone_spares_the_children_of_an_app_that_handles_it(xprof):
    script = f"trap 'echo 99' TERM; exec 3<&0; {' '.join(counter())} <&3 & wait; wait"
    job = Job(xprof, [], ["sh", "-c", script])
    job.process.terminate()
    assert job.read_number() == 99 and job.tell(".") == []
    job.finish()


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_sigterm_reaches_what_outlives_a_wrapper_script(xprof, where, send):
    job = Job(xprof, where, ["sh", "-c", f"setsid sleep 1000 & {' '.join(counter(signal.SIGTERM))}; true"])
    wait_until(lambda: "sleep" in map(name_of, job.processes()))
    [daemon] = [pid for pid in job.processes() if name_of(pid) == "sleep"]
    send(job.process.pid, signal.SIGTERM)
    assert job.read_number() == signal.SIGTERM
    wait_until(lambda: not is_alive(daemon))
    assert b"1 of its processes still run" in job.process.stderr.readline()
    assert job.finish(status=128 + signal.SIGTERM).out == ""


def test_only_a_second_ctrl_c_or_a_stop_ends_an_app_that_goes_on(xprof, sshd):
    """The runs overlap, since each has to sit out the 3 s that an app gets to end in."""
    app = counter(signal.SIGINT, signal.SIGTERM, SENTINEL)
    survivor = Job(xprof, ["-r", "survivor"], app)
    survivor.process.send_signal(signal.SIGINT)
    os.killpg(survivor.process.pid, signal.SIGTERM)
    assert survivor.received(2) == [signal.SIGINT, signal.SIGTERM]
    stopped = Job(xprof, ["-r", "stopped"], app)
    xprof("-r", "stopped", "-command", "stop")
    with Terminal(xprof, "-r", "here", *app) as here, Terminal(xprof, "-r", "there", "-target", "node", *app) as there:
        for terminal in (here, there):
            terminal.expect("\n")
            terminal.type("\x03")
        for terminal in (here, there):
            assert terminal.expect("A second Ctrl-C ends it").count("02\r\n") == 1
            terminal.type("\x03")
        for terminal in (here, there):
            assert terminal.expect("killing what is left").count("02\r\n") == 1
            assert terminal.finish() == 0
    assert stopped.process.wait(60) == 128 + signal.SIGKILL
    for result in ("here", "there"):
        summary = xprof.summary("-r", result)
        assert (summary["Result State"], summary["Application Exit Code"]) == ("complete", 128 + signal.SIGKILL)
    assert "Warning" not in survivor.finish().err


def test_at_a_prompt_ctrl_c_is_an_everyday_key(xprof):
    with Terminal(xprof, *counter(signal.SIGINT)) as terminal:
        terminal.type("r\n")
        terminal.expect("done")
        terminal.type("\x03")
        terminal.expect("only a second Ctrl-C within 1 s")
        terminal.type("\x03")
        terminal.expect("02")
        # A second Ctrl-C would have the app killed sooner than this.
        with pytest.raises(subprocess.TimeoutExpired):
            terminal.process.wait(4)
        terminal.type("q")
        assert terminal.finish() == 0 and "killing" not in terminal.shown


def test_ctrl_c_ends_what_a_script_left_in_the_background(xprof):
    with Terminal(xprof, "sh", "-c", f"sleep 1000 & {' '.join(counter())} </dev/null") as terminal:
        terminal.expect("Ctrl-C ends them")
        terminal.type("\x03")
        assert terminal.finish() == 0


class SuspendedJob(Job):
    """The kernel stops no orphaned group, so this one stays in the test's session, as a shell's job would."""

    def __init__(self, xprof, options):
        self.process = subprocess.Popen([xprof.command, *options, "--", *counter()], cwd=xprof.dir, env=xprof.env, bufsize=0,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, process_group=0)
        self.app = self.read_number()
        os.killpg(self.process.pid, signal.SIGTSTP)
        wait_until(lambda: is_stopped(self.process.pid) and is_stopped(self.app))


def test_ctrl_z_suspends_a_run_for_longer_than_a_link_may_be_silent(xprof, sshd):
    xprof.env["XPROF_LINK_TIMEOUT"] = "4"
    remote = ["-target", "node"]
    routes = [[], remote, [*remote, "-ssh-command", f"ssh -F {sshd.config}"]]
    jobs = [SuspendedJob(xprof, [*route, "-knob", f"driver={driver}"]) for route in routes for driver in DRIVERS]
    # SIGSTOP cannot be announced, so the end of this later run shows that the limit has passed.
    unannounced = Job(xprof, ["-r", "lost", *remote], counter())
    unannounced.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: not is_alive(unannounced.app))
    unannounced.process.send_signal(signal.SIGCONT)
    assert "which ends the app too" in xprof.finish(unannounced.process, status=2).err
    for number, job in enumerate(jobs):
        assert is_stopped(job.app)
        os.killpg(job.process.pid, signal.SIGCONT)
        assert job.tell(".") == []
        xprof.finish(job.process, data=b"q")
        assert xprof.summary("-r", f"r00{number}hs")["Result State"] == "complete"


def test_a_connection_that_ends_during_the_pause_ends_the_app(xprof, sshd):
    wire = Wire(sshd)
    sshd.config.write_text(sshd.entry("node", Port=wire.port))
    job = SuspendedJob(xprof, ["-target", "node"])
    wire.cut()
    wait_until(lambda: not is_alive(job.app))
    os.killpg(job.process.pid, signal.SIGCONT)
    assert "which ends the app too" in xprof.finish(job.process, status=2).err
