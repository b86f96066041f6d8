"""Real SSH servers for the tests, on loopback or in network namespaces of their own."""
import getpass
import os
import pathlib
import socket
import subprocess
import threading
import time

from harness import ROOT, run, wait_until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def make_key(path, passphrase="", key_type="ed25519"):
    quick_size = ["-b", "2048"] if key_type == "rsa" else []
    run("ssh-keygen", "-q", "-t", key_type, *quick_size, "-N", passphrase, "-f", path)
    return pathlib.Path(f"{path}.pub").read_text()


class Sshd:
    """OpenSSH without SFTP, which logs the current user in to a cache of its own."""

    def __init__(self, directory, *settings, wrapper=(), address="127.0.0.1", key_type="ed25519"):
        directory.mkdir()
        self.address = address
        self.dir = directory
        self.port = free_port()
        self.key = directory / "user_key"
        self.authorized = directory / "authorized_keys"
        self.known_hosts = directory / "known_hosts"
        self.authorized.write_text(make_key(self.key, key_type=key_type))
        self.host_key = make_key(directory / "host_key", key_type=key_type)
        self.known_hosts.write_text(f"[{address}]:{self.port} {self.host_key}")
        (directory / "sshd_config").write_text("\n".join([
            *settings, f"ListenAddress {address}:{self.port}", f"HostKey {directory}/host_key", "PidFile none",
            f"AuthorizedKeysFile {self.authorized}", "StrictModes no", "PasswordAuthentication no",
            "KbdInteractiveAuthentication no", "PermitRootLogin yes",
            f"SetEnv HOME={directory} XDG_CACHE_HOME={directory}/cache"]))
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        self.process = subprocess.Popen(
            [*wrapper, "/usr/sbin/sshd", "-D", "-f", directory / "sshd_config", "-E", directory / "log"])
        wait_until(lambda: (directory / "log").exists() and "listening" in (directory / "log").read_text())

    def entry(self, alias, **overrides):
        """A Host block of an ssh_config."""
        settings = {"HostName": self.address, "Port": self.port, "User": getpass.getuser(),
                    "IdentityFile": self.key, "UserKnownHostsFile": self.known_hosts, **overrides}
        return f"Host {alias}\n" + "".join(f"  {name} {value}\n" for name, value in settings.items() if value)

    def stop(self):
        self.process.terminate()
        self.process.wait()


class Wire:
    """A TCP relay that can be slowed, silenced and cut."""

    def __init__(self, server):
        self.port = free_port()
        self.bytes_per_second = None
        self.is_silent = False
        self.bytes_to_host = 0
        self.bytes_to_target = 0
        self.sockets = [socket.create_server(("127.0.0.1", self.port))]
        with server.known_hosts.open("a") as file:
            file.write(f"[127.0.0.1]:{self.port} {server.host_key}")
        threading.Thread(target=self._accept, args=(server.port,), daemon=True).start()

    def _accept(self, port):
        try:
            while True:
                host = self.sockets[0].accept()[0]
                target = socket.create_connection(("127.0.0.1", port))
                self.sockets += [host, target]
                for ends in ((host, target, 0), (target, host, 1)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()
        except OSError:
            pass

    def _copy(self, source, sink, is_to_host):
        try:
            while data := source.recv(4096):
                if self.is_silent:
                    continue
                if is_to_host and self.bytes_per_second:
                    time.sleep(len(data) / self.bytes_per_second)
                self.bytes_to_host += is_to_host * len(data)
                self.bytes_to_target += (not is_to_host) * len(data)
                sink.sendall(data)
            if not self.is_silent:
                sink.shutdown(socket.SHUT_WR)
        except OSError:
            pass

    def cut(self):
        for end in self.sockets:
            try:
                end.shutdown(socket.SHUT_RDWR)
            except OSError:
                pass


class Card:
    """The emulated card: a Debian kernel with busybox and dropbear."""

    def __init__(self, directory, architecture="aarch64", **environment):
        self.dir = pathlib.Path(directory)
        self.architecture = architecture
        self.config = self.dir / "ssh_config"
        unless_default = [] if architecture == "aarch64" else [architecture]
        run(ROOT / "toolchain/card", "up", self.dir, *unless_default, env={**os.environ, **environment})

    def options(self, host="mic0"):
        return ["-ssh-config", self.config, "-target", host]

    def shell(self, script, host="mic0", **options):
        return run("ssh", "-F", self.config, host, script, **{"stdin": subprocess.DEVNULL, **options})

    def put(self, program, path):
        with open(program, "rb") as file:
            self.shell(f"cat >{path} && chmod 755 {path}", stdin=file)

    def stop(self):
        run(ROOT / "toolchain/card", "down", self.dir)
