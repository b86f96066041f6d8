"""Several logins share one terminal. paramiko's servers note what they are sent."""
import logging
import signal
import socket
import threading

import paramiko
import pytest

from harness import wait_until
from processes import Terminal, family_of, is_alive
from servers import make_key

logging.getLogger("paramiko").disabled = True
logging.getLogger("paramiko.transport").disabled = True


class PasswordServer(paramiko.ServerInterface):
    """Takes the password secret-of-NAME by one method, and then refuses to run anything."""

    def __init__(self, name, method):
        self.name = name
        self.method = method
        self.answers = []
        self.key = paramiko.ECDSAKey.generate()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        transport = paramiko.Transport(self.listener.accept()[0])
        transport.add_server_key(self.key)
        transport.start_server(threading.Event(), self)

    def get_allowed_auths(self, username):
        return self.method

    def check_auth_password(self, username, password):
        self.answers.append(password)
        return paramiko.AUTH_SUCCESSFUL if password == f"secret-of-{self.name}" else paramiko.AUTH_FAILED

    def check_auth_interactive(self, username, submethods):
        return paramiko.InteractiveQuery("", "", ("Password: ", False))

    def check_auth_interactive_response(self, responses):
        return self.check_auth_password("", responses[0])


def serve(xprof, method, **settings):
    """The hosts alpha and beta, whose keys are not known yet."""
    servers = [PasswordServer(name, method) for name in ("alpha", "beta")]
    common = {"HostName": "127.0.0.1", "UserKnownHostsFile": xprof.dir / "known", "IdentityFile": "/nonexistent", **settings}
    lines = [f"Host {server.name}\n Port {server.port}\n User {server.name}\n" for server in servers]
    lines += ["Host *\n", *(f" {name} {value}\n" for name, value in common.items())]
    (xprof.dir / "config").write_text("".join(lines))
    return servers


def named_in(text, servers):
    """The one server that a question names."""
    [server] = [server for server in servers if server.name in text or f":{server.port}" in text]
    return server


def await_password_prompt(terminal):
    return terminal.expect("assword") + terminal.expect(": ")


EACH_CLIENT = pytest.mark.parametrize("client", [[], ["-ssh-command", "ssh"]], ids=["libssh", "openssh"])
BOTH = ["-ssh-config", "config", "-target", "alpha,beta"]


@EACH_CLIENT
@pytest.mark.parametrize("method", ["password", "keyboard-interactive"])
def test_each_hosts_dialogue_is_whole_before_the_next_begins(xprof, client, method):
    servers = serve(xprof, method)
    with Terminal(xprof, *BOTH, *client, "true") as terminal:
        for _ in servers:
            server = named_in(terminal.expect("(yes/no"), servers)
            terminal.expect("? ")
            terminal.type("yes\n")
            for answer in (f"typo-for-{server.name}", f"secret-of-{server.name}"):
                assert named_in(await_password_prompt(terminal), servers) is server
                terminal.type(answer + "\n")
        terminal.finish()
        assert terminal.echoes() and "secret" not in terminal.shown and "typo" not in terminal.shown
    for server in servers:
        assert server.answers == [f"typo-for-{server.name}", f"secret-of-{server.name}"]


@EACH_CLIENT
@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGTERM"])
def test_giving_up_at_a_prompt_ends_every_login_and_restores_the_terminal(xprof, client, ending):
    servers = serve(xprof, "password", StrictHostKeyChecking="no")
    with Terminal(xprof, *BOTH, *client, "true") as terminal:
        await_password_prompt(terminal)
        assert not terminal.echoes()
        family = family_of(terminal.process.pid)
        if ending == "Ctrl-C":
            terminal.type("half a secret\x03")
        else:
            terminal.process.send_signal(signal.SIGTERM)
        assert terminal.finish() == 2 and "the login was cancelled" in terminal.shown
        wait_until(lambda: not any(map(is_alive, family)))
        assert terminal.echoes()
    assert not any(answer for server in servers for answer in server.answers)


def test_passphrases_for_two_targets_behind_a_jump_host(xprof, start_sshd):
    servers = {name: start_sshd() for name in ("gate", "alpha", "beta")}
    entries = []
    for name, server in servers.items():
        server.authorized.write_text(make_key(xprof.dir / name, f"phrase-of-{name}"))
        entries.append(server.entry(name, IdentityFile=xprof.dir / name, ProxyJump=None if name == "gate" else "gate"))
    (xprof.dir / "config").write_text("".join(entries))
    asked = []
    with Terminal(xprof, *BOTH, "-return-app-exitcode", "-no-summary", "echo", "it ran") as terminal:
        for _ in range(4):
            terminal.expect("to log in to ")
            asked.append(terminal.expect(": ").removesuffix(": "))
            terminal.type(f"phrase-of-{asked[-1]}\n")
        assert terminal.finish() == 0 and terminal.shown.count("it ran") == 2 and terminal.echoes()
    assert asked in (["gate", "alpha", "gate", "beta"], ["gate", "beta", "gate", "alpha"])


@pytest.mark.parametrize("level, logs", [("FATAL", False), ("ERROR", False), ("INFO", False), ("DEBUG", True)])
def test_only_a_detailed_log_level_shows_the_librarys_log(xprof, sshd, level, logs):
    sshd.config.write_text(sshd.entry("node", LogLevel=level))
    lines = xprof("-target", "node", "-return-app-exitcode", "-no-summary", "true").err.splitlines()
    assert all(line.startswith("xprof: ") for line in lines)
    assert any("ssh_connect" in line for line in lines) == logs
