#include "host/cli/launch_style.h"

#include <string_view>
#include <utility>

#include "host/base/escape.h"
#include "host/cli/argument_reader.h"
#include "host/remote/target_name.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// As in ssh(1).
constexpr std::string_view kSshOptionsWithValue = "BbcDEeFIiJLlmOoPpQRSWw";
// These are about terminals, stdin, X11 and noise, which xprof's own connection settles. The dash is of `--`.
constexpr std::string_view kSshOptionsWithoutEffect = "tTqxn-";

struct SshInvocation {
  std::string host;
  std::string user;
  std::string port;
  std::string config;
  std::vector<std::string> other_options;  // Only the user's own client can heed them.
  std::vector<std::string> remote_command;
};

void SetSshOption(char letter, const std::string& value, SshInvocation& ssh) {
  if (letter == 'l') {
    ssh.user = value;
  } else if (letter == 'p') {
    ssh.port = value;
  } else if (letter == 'F') {
    ssh.config = value;
  } else {
    ssh.other_options.push_back({'-', letter});
    ssh.other_options.push_back(value);
  }
}

// Several letters may share a dash. The value of the last is the rest of the word, or else the next word.
void TakeSshOptions(ArgumentReader& reader, SshInvocation& ssh) {
  const std::string& word = reader.Take();
  for (size_t at = 1; at < word.size(); ++at) {
    const char letter = word[at];
    if (kSshOptionsWithValue.find(letter) != std::string_view::npos) {
      std::string value = word.substr(at + 1);
      if (value.empty() && !reader.AtEnd()) value = reader.Take();
      SetSshOption(letter, value, ssh);
      return;
    }
    if (kSshOptionsWithoutEffect.find(letter) == std::string_view::npos) {
      ssh.other_options.push_back({'-', letter});
    }
  }
}

// As ssh does, it takes options on both sides of the host.
SshInvocation ParseSshArguments(std::span<const std::string> arguments) {
  SshInvocation ssh;
  ArgumentReader reader(arguments);
  while (!reader.AtEnd()) {
    if (reader.Peek().starts_with('-')) {
      TakeSshOptions(reader, ssh);
    } else if (ssh.host.empty()) {
      ssh.host = reader.Take();
    } else {
      break;
    }
  }

  ssh.remote_command = reader.Rest();
  if (ssh.remote_command.empty()) {
    throw UsageError("the ssh command has nothing to run", "write 'ssh CARD COMMAND'");
  }
  return ssh;
}

void TakeTargetFromSshCommand(Command& command) {
  const SshInvocation ssh = ParseSshArguments(std::span(command.words).subspan(1));

  TargetOptions& target = command.target;
  target.name = ssh.host;
  if (!ssh.user.empty()) target.name = ssh.user + "@" + target.name;
  if (!ssh.port.empty()) target.name += ":" + ssh.port;
  TargetName::Parse(target.name);  // It refuses a bad name.
  if (!ssh.config.empty()) target.ssh_config = ssh.config;
  if (!ssh.other_options.empty()) {
    target.ssh_command = ShellQuote(command.words.front()) + " " + ShellCommand(ssh.other_options);
  }

  // ssh joins the words without quoting them, and gives them to the remote shell.
  command.words = {Join(ssh.remote_command, " ")};
  command.plan.request.app.is_shell_command = true;
}

bool NamesProgram(const Command& command) {
  return !command.words.empty() || command.plan.request.scope.attaches();
}

// As in VTune, a duration alone asks for everything that runs meanwhile.
void ChooseWholeSystem(Command& command) {
  Scope& scope = command.plan.request.scope;
  if (!scope.is_whole_system && !command.names_duration) {
    throw UsageError(
        "there is no app to profile",
        "write 'xprof -- app args', or give -duration S for the whole system; see 'xprof -help'");
  }
  scope.is_whole_system = true;
  if (command.analysis->is_for_card && command.plan.card.empty()) command.plan.card = "mic0";
}

}  // namespace

void ResolveOffloadTargets(Command& command) {
  if (!command.target.name.empty()) {
    throw UsageError(
        "with an offload target the app runs on this machine, so it cannot run on " + command.target.name,
        "drop one of the two, or start xprof on " + command.target.name);
  }
  // The options of the login come in any order, so all of them went to the target.
  command.target.name = std::exchange(command.offload_targets.name, {});

  // An action that asks about a machine, and a run with nothing to do here, are about the card alone.
  const bool is_collection = command.action == Action::kCollect;
  const bool has_two_sides = is_collection ? NamesProgram(command) : command.action == Action::kSelfTest;
  if (!has_two_sides) return;
  std::swap(command.target, command.offload_targets);

  if (command.plan.events.may_rerun) {
    throw UsageError("host and card share one timeline, so the app runs only once",
                     "drop -allow-multiple-runs");
  }
}

void ResolveLaunchStyle(Command& command) {
  if (command.Offloads()) return;  // The app runs here as it stands, even if it is ssh.
  if (!NamesProgram(command)) ChooseWholeSystem(command);

  const bool app_is_ssh = !command.words.empty() && BaseName(command.words.front()) == "ssh";
  if (app_is_ssh && command.analysis->is_for_card && !command.target.IsRemote()) {
    TakeTargetFromSshCommand(command);
    return;
  }

  if (!command.target.IsRemote()) command.target.name = command.plan.card;
  const bool is_one_shell_string =
      command.words.size() == 1 && command.words.front().find_first_of(" ;&|") != std::string::npos;
  command.plan.request.app.is_shell_command = command.names_target_system && is_one_shell_string;
}

}  // namespace xprof
