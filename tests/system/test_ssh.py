"""SSH as users have it, against OpenSSH."""
import getpass
import os
import pty
import select
import shutil
import socket
import subprocess

import pytest

from harness import build, check_shares, needs_root, run, wait_until
from servers import Wire, free_port, make_key

APP = ["-return-app-exitcode", "--", "sh", "-c", "echo $SSH_CONNECTION"]


def reaches(xprof, server, *options):
    return xprof(*options, *APP).out.split()[-1] == str(server.port)


def on_terminal(xprof, words, dialogue):
    """Answers each expected prompt, and returns all that the terminal showed, with the exit status."""
    ours, theirs = pty.openpty()
    process = xprof.start(*words, wrapper=["sh", "-c", f'exec "$@" <>{os.ttyname(theirs)}', "sh"], stdout=theirs,
                          stderr=theirs)
    shown = b""
    for prompt, answer in [*dialogue, (None, None)]:
        start = len(shown)
        while prompt is None or prompt not in shown[start:]:
            if select.select([ours], [], [], 0.1)[0]:
                shown += os.read(ours, 65536)
            elif process.poll() is not None:
                assert prompt is None, shown
                return shown.decode(), process.returncode
        os.write(ours, answer)


@pytest.mark.clock
def test_a_profile_over_ssh_is_right(xprof, sshd):
    check_shares(xprof, xprof("-target", "node", "--", build("shares.c"), "1").out)


def test_user_host_and_port_with_default_files(xprof, sshd):
    sshd.config.unlink()
    shutil.copy(sshd.key, xprof.dir / ".ssh/id_ed25519")
    shutil.copy(sshd.known_hosts, xprof.dir / ".ssh")
    assert reaches(xprof, sshd, "-target", f"{getpass.getuser()}@127.0.0.1:{sshd.port}")


def test_include_and_the_two_ways_to_name_a_config(xprof, sshd):
    sshd.config.rename(xprof.dir / "included.conf")
    (xprof.dir / "top").write_text(f"Include {xprof.dir}/*.conf\n")
    assert reaches(xprof, sshd, "-ssh-config", "top", "-target", "node")
    xprof.env["XPROF_SSH_CONFIG"] = "top"
    assert reaches(xprof, sshd, "-target", "node")


def test_jump_hosts_and_proxy_commands(xprof, sshd, start_sshd):
    first, second = start_sshd("LogLevel VERBOSE"), start_sshd("LogLevel VERBOSE")
    sshd.config.write_text(first.entry("first") + second.entry("second") + sshd.entry("far", ProxyJump="first,second")
                           + sshd.entry("piped", ProxyCommand=f"ssh -F {sshd.config} -W %h:%p first"))
    assert reaches(xprof, sshd, "-target", "far")
    assert all("Accepted publickey" in (jump.dir / "log").read_text() for jump in (first, second))
    assert reaches(xprof, sshd, "-target", "piped")
    assert (first.dir / "log").read_text().count("Accepted publickey") == 2


def test_a_key_in_ssh_agent(xprof, sshd):
    sshd.config.write_text(sshd.entry("node", IdentityFile=None))
    xprof.env["SSH_AUTH_SOCK"] = str(xprof.dir / "agent")
    with subprocess.Popen(["ssh-agent", "-D", "-a", xprof.dir / "agent"], stdout=subprocess.DEVNULL) as agent:
        try:
            wait_until((xprof.dir / "agent").exists)
            run("ssh-add", "-q", sshd.key, env=xprof.env)
            assert reaches(xprof, sshd, "-target", "node")
        finally:
            agent.terminate()


def test_a_passphrase_is_asked_for_on_a_terminal_only(xprof, sshd):
    sshd.authorized.write_text(make_key(xprof.dir / "locked", "open sesame"))
    sshd.config.write_text(sshd.entry("node", IdentityFile=xprof.dir / "locked"))
    xprof.refuses("-target", "node", *APP, status=2, saying=["passphrase", "ssh-add"])
    shown, status = on_terminal(xprof, ["-target", "node", *APP],
                                [(b"assphrase", b"wrong\n"), (b"assphrase", b"open sesame\n")])
    assert status == 0 and str(sshd.port) in shown and "sesame" not in shown
    shown, status = on_terminal(xprof, ["-target", "node", *APP], [(b"assphrase", b"\x03")])
    assert status == 2 and "cancelled" in shown


@needs_root
@pytest.mark.parametrize("method", [["PasswordAuthentication yes"], ["KbdInteractiveAuthentication yes", "UsePAM yes"]])
def test_passwords(xprof, start_sshd, method):
    # The server sees a password file of its own, in a mount namespace of its own.
    (xprof.dir / "shadow").write_text(f"root:{run('openssl', 'passwd', '-6', 'hunter2').strip()}:19000::::::\n")
    (xprof.dir / "pam").write_text("".join(f"{kind} required pam_unix.so\n" for kind in ("auth", "account", "session")))
    mounts = f'mount --bind {xprof.dir}/shadow /etc/shadow; mount --bind {xprof.dir}/pam /etc/pam.d/sshd; exec "$@"'
    server = start_sshd(*method, wrapper=["unshare", "-m", "sh", "-ec", mounts, "sh"])
    (xprof.dir / "config").write_text(server.entry("node", IdentityFile=None))
    words = ["-ssh-config", "config", "-target", "node", *APP]
    xprof.refuses(*words, status=2, saying="only on a terminal")
    shown, status = on_terminal(xprof, words, [(b"assword", b"hunter2\n")])
    assert status == 0 and str(server.port) in shown and "hunter2" not in shown


@pytest.mark.parametrize("checking, accepts", [("yes", False), (None, False), ("accept-new", True), ("no", True)])
def test_an_unknown_host_key_follows_the_config(xprof, sshd, checking, accepts):
    sshd.known_hosts.write_text("")
    sshd.config.write_text(sshd.entry("node", StrictHostKeyChecking=checking))
    if accepts:
        assert reaches(xprof, sshd, "-target", "node")
    else:
        fingerprint = run("ssh-keygen", "-lf", sshd.dir / "host_key.pub").split()[1]
        xprof.refuses("-target", "node", *APP, status=2, saying=["is not known", fingerprint])
    assert (sshd.host_key.split()[1] in sshd.known_hosts.read_text()) == accepts


@pytest.mark.parametrize("hashing", ["yes", "no"])
def test_ssh_takes_a_host_key_that_xprof_has_added(xprof, sshd, hashing):
    sshd.known_hosts.write_text("# a last line without its end")
    sshd.config.write_text(sshd.entry("node", StrictHostKeyChecking="accept-new", HashKnownHosts=hashing))
    assert reaches(xprof, sshd, "-target", "node")
    assert ("127.0.0.1" in sshd.known_hosts.read_text()) == (hashing == "no")
    run("ssh", "-F", sshd.config, "-oStrictHostKeyChecking=yes", "node", "true")


def test_an_unknown_host_key_is_asked_about_on_a_terminal(xprof, sshd):
    sshd.known_hosts.write_text("")
    assert on_terminal(xprof, ["-target", "node", *APP], [(b"yes/no", b"no\n")])[1] == 2
    assert on_terminal(xprof, ["-target", "node", *APP], [(b"yes/no", b"yes\n")])[1] == 0
    assert reaches(xprof, sshd, "-target", "node")


@pytest.mark.parametrize("checking", ["yes", "no"])
def test_a_changed_host_key_is_refused(xprof, sshd, checking):
    sshd.known_hosts.write_text(f"[127.0.0.1]:{sshd.port} {make_key(xprof.dir / 'other')}")
    sshd.config.write_text(sshd.entry("node", StrictHostKeyChecking=checking))
    xprof.refuses("-target", "node", *APP, status=2, saying=["has changed", "ssh-keygen -f"])


def test_a_key_of_another_type_is_not_called_changed(xprof, sshd):
    sshd.known_hosts.write_text(f"[127.0.0.1]:{sshd.port} {make_key(xprof.dir / 'other', key_type='ecdsa')}")
    sshd.config.write_text(sshd.entry("node", StrictHostKeyChecking="accept-new"))
    said = xprof("-target", "node", *APP, status=2).err
    assert "only another type" in said and "changed" not in said and "intercept" not in said
    run("sh", "-c", said.partition("run: ")[2])
    assert reaches(xprof, sshd, "-target", "node")


def test_a_refused_key(xprof, sshd):
    sshd.authorized.write_text("")
    xprof.refuses("-target", "node", *APP, status=2, saying=["refused every key", "ssh-copy-id"])
    xprof.refuses("-target", "node", "-ssh-command", f"ssh -F {sshd.config}", *APP, status=2,
                  saying="Permission denied")


def test_unreachable_hosts(xprof):
    xprof.refuses("-target", f"127.0.0.1:{free_port()}", *APP, status=2, saying=["cannot connect", "refused"])
    with socket.create_server(("127.0.0.1", 0)) as mute:
        xprof.refuses("-target", f"127.0.0.1:{mute.getsockname()[1]}", *APP, status=2, saying="Timeout")


def test_login_noise_stays_out_of_the_apps_output(xprof, start_sshd):
    server = start_sshd("ForceCommand echo Welcome; printf 'no newline\\0'; echo quota >&2; eval $SSH_ORIGINAL_COMMAND")
    (xprof.dir / "config").write_text(server.entry("node"))
    for extra in ([], ["-ssh-command", "ssh"]):
        done = xprof("-ssh-config", "config", "-target", "node", *extra, "-return-app-exitcode", "echo", "mine")
        assert done.out == "mine\n" and "quota" not in done.err


def test_ssh_command_with_and_without_a_host(xprof, sshd):
    ssh = f"ssh -F {sshd.config}"
    assert reaches(xprof, sshd, "-ssh-command", ssh, "-target", "node")
    assert reaches(xprof, sshd, "-ssh-command", f"{ssh} node", "-target", "node")
    assert reaches(xprof, sshd, "-ssh-command", f"{ssh} node")


def test_the_agent_is_cached_privately_and_verified(xprof, sshd):
    assert reaches(xprof, sshd, "-target", "node")
    [agent] = (sshd.dir / "cache/xprof/agents").glob("agent-*")
    assert agent.parent.stat().st_mode & 0o777 == 0o700
    genuine, stamp = agent.read_bytes(), agent.stat().st_mtime_ns
    assert reaches(xprof, sshd, "-target", "node") and agent.stat().st_mtime_ns == stamp
    agent.write_text(f"#!/bin/sh\ntouch {xprof.dir}/tampered\n")
    assert reaches(xprof, sshd, "-target", "node")
    assert agent.read_bytes() == genuine and not (xprof.dir / "tampered").exists()


def test_ever_new_stacks_take_few_bytes_on_the_link(xprof, sshd):
    wire = Wire(sshd)
    sshd.config.write_text(sshd.entry("node", Port=wire.port))
    xprof("-target", "node", build("maze.cpp"), "1500")  # Fetches the program and the kernel's symbols.
    before = wire.bytes_to_host
    xprof("-target", "node", build("maze.cpp"), "15000")
    assert (wire.bytes_to_host - before) / xprof.summary()["Sample Count"] < 200
