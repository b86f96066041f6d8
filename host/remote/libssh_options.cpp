#include "host/remote/libssh_options.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "host/base/files.h"
#include "host/base/handle.h"
#include "host/base/values.h"
#include "host/remote/ssh_errors.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// A setting that libssh lacks matters once it is on, unless it has its usual value.
struct LackedSetting {
  const char* keyword;
  const char* usual_value = "";
};

// Of the other settings in ssh_config(5), some are carried over below or heeded in the login. The rest only
// concern terminals, logs, keep-alives and the command to run, which xprof's link settles for itself.
constexpr LackedSetting kLackedSettings[] = {
    {"AddressFamily", "any"},
    {"BindInterface"},
    {"CertificateFile"},
    {"ConnectionAttempts", "1"},
    {"ControlPath"},
    {"DynamicForward"},
    {"ForwardAgent"},
    {"ForwardX11"},
    {"GSSAPIDelegateCredentials"},
    {"GSSAPIKeyExchange"},
    {"HostbasedAuthentication"},
    {"HostKeyAlias"},
    {"KbdInteractiveDevices"},
    {"KnownHostsCommand"},
    {"LocalCommand"},
    {"LocalForward"},
    {"NoHostAuthenticationForLocalhost"},
    {"PKCS11Provider"},
    {"ProxyUseFdpass"},
    {"RekeyLimit", "0 0"},
    {"RemoteForward"},
    {"RevokedHostKeys"},
    {"Tunnel"},
    {"VerifyHostKeyDNS"},
};

void CheckLibsshCanUseKey(const std::string& path) {
  if (PathExists(path + "-cert.pub")) throw LibsshLacks("certificates, such as " + path + "-cert.pub");
  if (path.ends_with("_sk") || ReadSmallFile(path + ".pub").starts_with("sk-")) {
    throw LibsshLacks("security keys, such as " + path + " (touch the key if it blinks)");
  }
}

void SetOption(ssh_session session, ssh_options_e option, const std::string& value) {
  if (ssh_options_set(session, option, value.c_str()) != SSH_OK) throw LibsshLacks("support for " + value);
}

// libssh passes over the names that it does not know.
void SetAlgorithms(ssh_session session, const SshSettings& settings) {
  const auto set = [&](ssh_options_e option, const std::string& keyword) {
    if (settings.IsOn(keyword)) SetOption(session, option, settings.Value(keyword));
  };
  set(SSH_OPTIONS_KEY_EXCHANGE, "kexalgorithms");
  set(SSH_OPTIONS_HOSTKEYS, "hostkeyalgorithms");
  set(SSH_OPTIONS_CIPHERS_C_S, "ciphers");
  set(SSH_OPTIONS_CIPHERS_S_C, "ciphers");
  set(SSH_OPTIONS_HMAC_C_S, "macs");
  set(SSH_OPTIONS_HMAC_S_C, "macs");
  set(SSH_OPTIONS_PUBLICKEY_ACCEPTED_TYPES, Lower(settings.UserKeyKeyword()));
  if (settings.IsOn("compression")) SetOption(session, SSH_OPTIONS_COMPRESSION, "zlib@openssh.com,zlib,none");
}

// libssh expands tokens in a path once more.
std::string WithDoubledPercentSigns(const std::string& path) {
  std::string escaped;
  for (const char letter : path) escaped.append(letter == '%' ? 2 : 1, letter);
  return escaped;
}

void SetKeys(ssh_session session, const SshSettings& settings) {
  constexpr const char* kNowhere = "/nonexistent";
  SetOption(session, SSH_OPTIONS_SSH_DIR, kNowhere);  // Or libssh would add the default keys to the list.
  std::vector<std::string> paths = settings.IdentityFiles();
  std::ranges::reverse(paths);  // libssh puts each before the others.
  for (const std::string& path : paths) {
    SetOption(session, SSH_OPTIONS_ADD_IDENTITY, WithDoubledPercentSigns(path));
  }

  // libssh would offer all the agent's keys. See Authenticate for IdentitiesOnly.
  const std::string agent = settings.IsOn("identitiesonly") ? "" : settings.AgentSocket();
#if LIBSSH_VERSION_INT >= SSH_VERSION_INT(0, 10, 0)
  SetOption(session, SSH_OPTIONS_IDENTITY_AGENT, agent.empty() ? kNowhere : agent);
  if (settings.IsOn("requiredrsasize")) {
    const int bits = std::stoi(settings.Value("requiredrsasize"));
    ssh_options_set(session, SSH_OPTIONS_RSA_MIN_SIZE, &bits);
  }
#else
  if (agent != Environment("SSH_AUTH_SOCK")) throw LibsshLacks("IdentityAgent and IdentitiesOnly");
#endif
}

// libssh 0.10 turns a ProxyJump into a command for the ssh that this machine lacks. Empty for any other
// command, and for several jumps.
std::string JumpHostInCommand(const std::string& command) {
  const bool is_one_jump =
      command.starts_with("ssh ") && Contains(command, " -W '[%h]:%p' ") && !Contains(command, " -J ");
  if (!is_one_jump) return {};
  const std::string user = Between(command, " -l ", " ");
  const std::string port = Between(command, " -p ", " ");
  const std::string host = command.substr(command.rfind(' ') + 1);
  return (user.empty() ? "" : user + "@") + host + (port.empty() ? "" : ":" + port);
}

}  // namespace

void CheckLibsshCanHeed(const SshSettings& settings) {
  for (const LackedSetting& lacked : kLackedSettings) {
    const std::string keyword = Lower(lacked.keyword);
    if (settings.IsOn(keyword) && settings.Value(keyword) != lacked.usual_value) {
      throw LibsshLacks(lacked.keyword);
    }
  }
  for (const std::string& path : settings.IdentityFiles()) CheckLibsshCanUseKey(path);
}

void ApplySettings(ssh_session session, const SshSettings& settings) {
  const bool reads_config = false;
  ssh_options_set(session, SSH_OPTIONS_PROCESS_CONFIG, &reads_config);
  SetOption(session, SSH_OPTIONS_HOST, settings.Value("hostname"));
  SetOption(session, SSH_OPTIONS_PORT_STR, settings.Value("port"));
  SetOption(session, SSH_OPTIONS_USER, settings.Value("user"));
  if (settings.IsOn("bindaddress")) SetOption(session, SSH_OPTIONS_BINDADDR, settings.Value("bindaddress"));
  SetAlgorithms(session, settings);
  SetKeys(session, settings);
}

SshSettings LetLibsshReadConfig(ssh_session session, const SshDestination& destination) {
  const TargetName& name = destination.name;
  const auto set_user_and_port = [&] {
    if (!name.user.empty()) SetOption(session, SSH_OPTIONS_USER, name.user);
    if (name.port != 0) SetOption(session, SSH_OPTIONS_PORT_STR, std::to_string(name.port));
  };
  SetOption(session, SSH_OPTIONS_HOST, name.host);
  SetOption(session, SSH_OPTIONS_SSH_DIR, HomeDirectory() / ".ssh");
  set_user_and_port();  // Match may ask for them.

  // The usual files are named in full, since the versions of libssh differ on whose home holds the default.
  std::vector<std::string> files = {destination.ConfigFile()};
  if (destination.config.empty()) files.emplace_back("/etc/ssh/ssh_config");
  for (const std::string& file : files) {
    if (ssh_options_parse_config(session, file.c_str()) == 0) continue;
    throw Error("libssh cannot understand " + file + ": " + ssh_get_error(session),
                "correct it, or install OpenSSH's client, which then reads it for xprof");
  }
  set_user_and_port();  // They win over the files.

  unsigned port = 0;
  ssh_options_get_port(session, &port);
  const std::string user = SshOption(session, SSH_OPTIONS_USER);
  const std::string command = SshOption(session, SSH_OPTIONS_PROXYCOMMAND);
  SshSettings settings;
  settings.Add("host", name.host);
  settings.Add("hostname", SshOption(session, SSH_OPTIONS_HOST));
  settings.Add("port", std::to_string(port));
  settings.Add("user", user.empty() ? Environment("USER") : user);
  settings.Add("proxycommand", command);
  settings.Add("proxyjump", JumpHostInCommand(command));
  return settings;
}

void SendEnvironment(ssh_channel channel, const SshSettings& settings) {
  const auto name_in = [](const std::string& assignment) {
    return assignment.substr(0, assignment.find('='));
  };
  const std::vector<std::string> patterns = settings.Values("sendenv");
  std::vector<std::string> assignments;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name = name_in(*entry);
    const auto matches = [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), name.c_str(), /*flags=*/0) == 0;
    };
    if (std::ranges::any_of(patterns, matches)) assignments.emplace_back(*entry);
  }
  const std::vector<std::string> fixed = settings.Values("setenv");
  assignments.insert(assignments.end(), fixed.begin(), fixed.end());

  for (const std::string& assignment : assignments) {
    const std::string value = assignment.substr(assignment.find('=') + 1);
    ssh_channel_request_env(channel, name_in(assignment).c_str(), value.c_str());
  }
}

std::string TakeString(char* text) {
  const Handle<char, ssh_string_free_char> owner(text);
  return text != nullptr ? text : "";
}

std::string SshOption(ssh_session session, ssh_options_e option) {
  char* value = nullptr;
  ssh_options_get(session, option, &value);
  return TakeString(value);
}

}  // namespace xprof
