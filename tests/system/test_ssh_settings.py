"""If `ssh HOST` works, `xprof -target HOST` works. OpenSSH's client is the reference, and its server the target."""
import getpass
import re
import shutil
import subprocess

import pytest

from harness import run, wait_until
from servers import make_key

OLD_SERVER = ["HostKeyAlgorithms ssh-rsa", "KexAlgorithms diffie-hellman-group14-sha1", "MACs hmac-sha1",
              "Ciphers aes128-ctr"]


def log_in(xprof, config, target="node", script="true", status=0):
    (xprof.dir / "config").write_text(config)
    return xprof("-ssh-config", "config", "-target", target, "-return-app-exitcode", "-no-summary", "sh", "-c", script,
                 status=status)


def check_both_log_in(xprof, config, through_ssh_for=None):
    said = log_in(xprof, config).err
    run("ssh", "-F", xprof.dir / "config", "-n", "-oRemoteCommand=none", "node", "true", env=xprof.env)
    assert ("through ssh" in said) == bool(through_ssh_for) and (through_ssh_for or "") in said, said


def lines_of_remedy(said):
    return re.findall(r"'([^']+)'", re.search("put (.*) into the section 'Host node' of config", said)[1])


def hide_openssh(xprof):
    xprof.env["PATH"] = "/nonexistent"


def test_an_old_server_gets_the_lines_that_it_needs(xprof, start_sshd):
    """This server announces that it takes SHA-2 signatures of the user's key, and then refuses them."""
    server = start_sshd(*OLD_SERVER, "PubkeyAcceptedAlgorithms ssh-rsa", key_type="rsa")
    lines = lines_of_remedy(log_in(xprof, server.entry("node"), status=2).err)
    assert lines == ["KexAlgorithms +diffie-hellman-group14-sha1", "HostKeyAlgorithms +ssh-rsa",
                     "PubkeyAcceptedAlgorithms +ssh-rsa"]
    assert lines_of_remedy(log_in(xprof, server.entry("node", HostKeyAlias="a"), status=2).err) == lines[:1]
    assert lines_of_remedy(log_in(xprof, server.entry("node") + "\n".join(lines[:2]), status=2).err) == lines[2:]
    assert "through ssh" not in log_in(xprof, server.entry("node") + "\n".join([*lines, "MACs +hmac-sha1"])).err

    hide_openssh(xprof)
    lines = lines_of_remedy(log_in(xprof, server.entry("node"), status=2).err)
    log_in(xprof, server.entry("node") + "\n".join(lines) + "\n")


def test_the_spellings_of_ssh_config(xprof, sshd):
    keys = xprof.dir / "my keys"
    keys.mkdir()
    shutil.copy(sshd.key, keys / "100%-127.0.0.1")
    (keys / "known hosts").write_text(f"[127.0.0.1]:{sshd.port}\t{sshd.host_key}".replace("\n", "\r\n"))
    xprof.env["KEYS"] = str(keys)
    check_both_log_in(xprof, "\r\n".join([
        "IgnoreUnknown UseKeychain", "UseKeychain yes", "# " + "x" * 1500, "Host = 'node' # the card", "\thostname=127.0.0.1",
        " IdentityFile '${KEYS}/100%%-%h'", f' UserKnownHostsFile /gone {sshd.key}.pub "{keys}/known hosts"',
        " ConnectTimeout 1m", " Compression yes", " Ciphers -chacha*", " RemoteCommand tmux", "Match final exec true",
        f" Port {sshd.port}"]))


def test_a_fault_in_the_config_is_named_with_its_line(xprof, sshd):
    assert "line 2: Bad configuration option" in log_in(xprof, "Host node\n Prot 22\n", status=2).err


@pytest.mark.parametrize("has_openssh", [True, False])
def test_match_user_chooses_the_jump_host(xprof, sshd, start_sshd, has_openssh):
    gate = start_sshd()
    if not has_openssh:
        if subprocess.run(["pkg-config", "--atleast-version=0.11", "libssh"]).returncode == 0:
            pytest.skip("this libssh makes its own jumps, for which it does not read -ssh-config")
        hide_openssh(xprof)
    user = getpass.getuser()
    config = (gate.entry("gate", ProxyJump="none") + f"Match user {user}\n ProxyJump {user}@gate:{gate.port}\n"
              + sshd.entry("node", User="nobody-at-all"))
    assert "through ssh" not in log_in(xprof, config, target=f"{user}@node").err
    assert "Accepted publickey" in (gate.dir / "log").read_text()


def test_without_openssh_a_host_key_is_still_checked(xprof, sshd):
    other_key = make_key(xprof.dir / "other")
    hide_openssh(xprof)
    sshd.known_hosts.write_text("")
    assert "is not known" in log_in(xprof, sshd.entry("node"), status=2).err
    assert "Added the host key" in log_in(xprof, sshd.entry("node", StrictHostKeyChecking="no")).err
    sshd.known_hosts.write_text(f"[127.0.0.1]:{sshd.port} {other_key}")
    assert "has changed" in log_in(xprof, sshd.entry("node", StrictHostKeyChecking="no"), status=2).err


def test_the_app_gets_the_variables_that_ssh_would_send(xprof, start_sshd):
    server = start_sshd("AcceptEnv OMP_*")
    xprof.env.update(OMP_SENT="a b", OMP_UNSENT="c", REFUSED="d")
    config = server.entry("node", SendEnv="REFUSED OMP_S*", SetEnv='OMP_SET="e=f g"')
    assert log_in(xprof, config, script="echo $OMP_SENT/$OMP_UNSENT/$REFUSED/$OMP_SET").out == "a b///e=f g\n"


def test_certificates_of_the_user_and_of_the_host(xprof, start_sshd):
    authority = make_key(xprof.dir / "ca")
    server = start_sshd(f"TrustedUserCAKeys {xprof.dir}/ca.pub", f"HostCertificate {xprof.dir}/sshd0/host_key-cert.pub")
    run("ssh-keygen", "-q", "-s", xprof.dir / "ca", "-I", "host", "-h", "-n", "127.0.0.1", server.dir / "host_key.pub")
    plain_key = server.known_hosts.read_text()
    server.known_hosts.write_text(f"@cert-authority elsewhere {authority}{plain_key}")
    check_both_log_in(xprof, server.entry("node"))
    server.known_hosts.write_text(f"@cert-authority * {authority}")
    check_both_log_in(xprof, server.entry("node"), through_ssh_for="@cert-authority")

    server.known_hosts.write_text(plain_key)
    server.authorized.write_text("")
    run("ssh-keygen", "-q", "-s", xprof.dir / "ca", "-I", "user", "-n", getpass.getuser(), f"{server.key}.pub")
    check_both_log_in(xprof, server.entry("node", RemoteCommand="tmux", RequestTTY="force"), through_ssh_for="certificates")


def test_a_revoked_host_key_is_refused(xprof, sshd):
    sshd.known_hosts.write_text(sshd.known_hosts.read_text() + f"@revoked * {sshd.host_key}")
    said = log_in(xprof, sshd.entry("node"), status=2).err
    assert "ssh cannot log in to node" in said and "revoked" in said.partition("Error")[2]


def test_a_shared_connection_is_used_and_outlives_the_run(xprof, sshd):
    config = sshd.entry("node", ControlMaster="auto", ControlPath=xprof.dir / "master", ControlPersist=60)
    master = ["ssh", "-F", xprof.dir / "config", "node", "-O"]
    try:
        assert "ControlPath" in log_in(xprof, config).err
        sshd.authorized.write_text("")
        log_in(xprof, config)
        run(*master, "check")
    finally:
        subprocess.run([*master, "exit"], capture_output=True)


def test_a_jump_host_may_need_what_libssh_lacks(xprof, sshd, start_sshd):
    gate = start_sshd()
    gate.known_hosts.write_text(f"gate-key {gate.host_key}")
    check_both_log_in(xprof, gate.entry("gate", HostKeyAlias="gate-key") + sshd.entry("node", ProxyJump="gate"),
                      through_ssh_for="HostKeyAlias")


def test_an_algorithm_that_libssh_lacks(xprof, start_sshd):
    server = start_sshd("Ciphers aes128-ctr", "MACs umac-128@openssh.com")
    check_both_log_in(xprof, server.entry("node"), through_ssh_for="algorithms")


def test_ssh_is_tried_when_libssh_fails(xprof, sshd):
    sshd.authorized.write_text(make_key(xprof.dir / "locked", "sesame"))
    askpass = xprof.dir / "askpass"
    askpass.write_text("#!/bin/sh\necho sesame\n")
    askpass.chmod(0o755)
    xprof.env.update(SSH_ASKPASS=str(askpass), SSH_ASKPASS_REQUIRE="force")
    check_both_log_in(xprof, sshd.entry("node", IdentityFile=xprof.dir / "locked"), through_ssh_for="passphrase")


def test_identities_only_keeps_the_other_keys_of_an_agent_back(xprof, start_sshd):
    server = start_sshd("MaxAuthTries 2")
    socket = xprof.dir / "agent"
    config = server.entry("node", IdentitiesOnly="yes", IdentityAgent=socket)
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            wait_until(socket.exists)
            others = [xprof.dir / f"other{number}" for number in range(3)]
            for other in others:
                make_key(other)
            run("ssh-add", "-q", *others, server.key, env={**xprof.env, "SSH_AUTH_SOCK": str(socket)})
            check_both_log_in(xprof, config)
            server.key.unlink()
            check_both_log_in(xprof, config, through_ssh_for="IdentitiesOnly")
        finally:
            agent.terminate()
