// What the user's ssh_config says about one host. OpenSSH itself reads it for us.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/remote/target_name.h"

namespace xprof {

struct SshDestination {
  TargetName name;
  std::string config;  // -ssh-config. Empty for the usual files.
  std::string jumps;   // Unless it is empty, it replaces the host's own ProxyJump.

  // The file in which the user would change a setting.
  std::string ConfigFile() const;
  // What makes ssh go there, as the last of its arguments before any command.
  std::vector<std::string> SshArguments() const;
  // With which the user can try the login.
  std::string TrialCommand() const;
};

// Keywords are in lower case.
class SshSettings {
 public:
  // Nothing if this machine has no ssh that knows -G. Throws if ssh finds fault with the configuration.
  static std::optional<SshSettings> AskOpenSsh(const SshDestination& destination);
  // Takes what `ssh -G` prints.
  static SshSettings Parse(const std::string& listing);

  void Add(const std::string& keyword, const std::string& value) { values_[keyword].push_back(value); }
  // Otherwise they are the few that libssh hands out of its own reading.
  bool are_from_openssh() const { return are_from_openssh_; }

  // Empty for a keyword that has none.
  std::string Value(const std::string& keyword) const;
  std::vector<std::string> Values(const std::string& keyword) const;
  // A keyword without a value is neither on nor off.
  bool IsOn(const std::string& keyword) const;
  bool IsOff(const std::string& keyword) const;

  // OpenSSH 8.5 renamed PubkeyAcceptedKeyTypes to PubkeyAcceptedAlgorithms.
  std::string UserKeyKeyword() const;

  // These expand what ssh leaves for later: tokens such as %h, and in paths ~ and ${VARIABLE}. They throw
  // LibsshLacks for a token that only ssh can expand.
  std::string ProxyCommand() const;
  std::vector<std::string> IdentityFiles() const;  // Only those that exist, or whose public half does.
  std::vector<std::string> KnownHostsFiles(const std::string& keyword) const;
  // The socket of the ssh-agent. Empty if there is none.
  std::string AgentSocket() const;

 private:
  std::string ExpandTokens(const std::string& text) const;
  std::string ExpandPath(const std::string& path) const;

  std::map<std::string, std::vector<std::string>> values_;
  bool are_from_openssh_ = false;
};

}  // namespace xprof
