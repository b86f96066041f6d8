// VTune's ways to start a program on a card.
#include <algorithm>

#include "host/base/escape.h"
#include "host/cli/command.h"
#include "host/remote/target_name.h"
#include "target/base/text.h"

namespace xprof {
namespace {

struct SshCommand {
  std::string host;
  std::string user;
  std::string port;
  std::string config;
  std::vector<std::string> other_options;
  std::vector<std::string> words;
};

// As ssh reads it: options may stand on both sides of the host, and several letters may share a dash.
SshCommand ParseSsh(const std::vector<std::string>& words) {
  SshCommand ssh;
  auto next = words.begin() + 1;
  for (; next != words.end() && (next->starts_with('-') || ssh.host.empty()); ++next) {
    if (!next->starts_with('-')) {
      ssh.host = *next;
      continue;
    }
    for (std::string letters = next->substr(1); !letters.empty();) {
      const std::string letter = letters.substr(0, 1);
      letters.erase(0, 1);
      if (!Contains("BbcDEeFIiJLlmOoPpQRSWw", letter)) {
        if (!Contains("tTqxn-", letter)) ssh.other_options.push_back("-" + letter);
        continue;
      }
      const std::string value = !letters.empty()          ? std::exchange(letters, "")
                                : next + 1 != words.end() ? *++next
                                                          : "";
      if (Contains("lpF", letter)) {
        (letter == "l" ? ssh.user : letter == "p" ? ssh.port : ssh.config) = value;
      } else {
        ssh.other_options.insert(ssh.other_options.end(), {"-" + letter, value});
      }
    }
  }
  ssh.words.assign(next, words.end());
  if (ssh.words.empty()) throw UsageError("the ssh command has nothing to run", "write 'ssh CARD COMMAND'");
  return ssh;
}

void TakeSshCommand(Command& command) {
  const SshCommand ssh = ParseSsh(command.words);
  TargetOptions& target = command.target;
  target.name =
      (ssh.user.empty() ? "" : ssh.user + "@") + ssh.host + (ssh.port.empty() ? "" : ":" + ssh.port);
  TargetName::Parse(target.name);
  if (!ssh.config.empty()) target.ssh_config = ssh.config;
  if (!ssh.other_options.empty())
    target.ssh_command = ShellQuote(command.words[0]) + " " + ShellCommand(ssh.other_options);
  command.words = {Join(ssh.words, " ")};
  command.plan.request.app.is_shell_command = true;
}

}  // namespace

void ResolveLaunchStyle(Command& command) {
  if (!command.words.empty() && !command.target.IsRemote() && command.analysis->name.starts_with("knc-") &&
      BaseName(command.words[0]) == "ssh") {
    return TakeSshCommand(command);
  }
  if (!command.target.IsRemote()) command.target.name = command.plan.card;
  const bool is_one_string =
      command.words.size() == 1 && command.words[0].find_first_of(" ;&|") != std::string::npos;
  command.plan.request.app.is_shell_command = command.names_target_system && is_one_string;
}

}  // namespace xprof
