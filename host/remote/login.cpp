#include "host/remote/login.h"

#include <fmt/format.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "host/base/console.h"
#include "host/base/escape.h"
#include "host/remote/prompt.h"
#include "host/remote/server_offer.h"
#include "host/remote/ssh_errors.h"
#include "host/remote/ssh_settings.h"
#include "host/remote/ssh_transport.h"
#include "host/remote/target_name.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// How long a client may be silent that may be asking for a password meanwhile.
constexpr unsigned kTypingTimeoutS = 300;

// Adds to the user's -ssh-command whatever that does not say itself.
std::string SshCommandLine(const TargetOptions& target) {
  const std::string command = Trim(target.ssh_command);
  std::vector<std::string> words;
  const bool is_openssh = BaseName(command.substr(0, command.find(' '))) == "ssh";
  const bool names_config = Contains(command, " -F");
  if (!target.ssh_config.empty() && is_openssh && !names_config) words = {"-F", target.ssh_config};

  const bool names_host = command.ends_with(" " + target.name) || command.ends_with("@" + target.name);
  if (!target.name.empty() && !names_host) {
    const TargetName name = TargetName::Parse(target.name);
    if (name.port != 0) words.insert(words.end(), {"-p", std::to_string(name.port)});
    words.push_back(name.user.empty() ? name.host : name.user + "@" + name.host);
  }
  words.emplace_back("/bin/sh");
  return command + " " + ShellCommand(words);
}

// It overrides the settings that would keep ssh from being a plain pipe to a shell. An old ssh refuses the
// keywords that it does not know, so only those that it has listed are named.
std::string OpenSshCommandLine(const SshDestination& destination, const SshSettings& settings,
                               const std::vector<std::string>& options = {}) {
  const std::pair<const char*, const char*> overrides[] = {{"remotecommand", "none"},
                                                           {"sessiontype", "default"},
                                                           {"stdinnull", "no"},
                                                           {"forkafterauthentication", "no"},
                                                           {"exitonforwardfailure", "no"}};
  std::vector<std::string> words = {"exec", "ssh", "-T"};
  for (const auto& [keyword, value] : overrides) {
    if (settings.IsOn(keyword)) words.push_back(fmt::format("-o{}={}", keyword, value));
  }
  // The user's later sessions would share a connection that ends with the run.
  if (!settings.IsOn("controlpersist")) words.emplace_back("-oControlMaster=no");

  const std::vector<std::string> arguments = destination.SshArguments();
  words.insert(words.end(), options.begin(), options.end());
  words.insert(words.end(), arguments.begin(), arguments.end());
  words.emplace_back(kRemoteShell);
  return ShellCommand(words);
}

// Its clients are gone before the dialogue restores the terminal and hands it on.
class LoginAttempts {
 public:
  explicit LoginAttempts(const TargetOptions& target) : target_(target) {
    destination_.config = target.ssh_config;
    if (!target.name.empty()) destination_.name = TargetName::Parse(target.name);
  }

  Login Run() {
    if (!target_.ssh_command.empty()) return ThroughCommand(SshCommandLine(target_));
    settings_ = SshSettings::AskOpenSsh(destination_);
    try {
      return ThroughLibssh();
    } catch (const LibsshLacks& lack) {
      if (!settings_) throw;
      dialogue_.TakeTerminal();  // Or the message could land in another login's question.
      Say(fmt::format("Logging in to {} through ssh, since {}", target_.name, lack.what()));
      return ThroughCommand(OpenSshCommandLine(destination_, *settings_));
    } catch (const LibsshFailure& failure) {
      std::optional<Login> login = TryOpenSshWithoutQuestions();
      if (!login) throw;
      Say(fmt::format("Logged in to {} through ssh, since libssh failed: {}", target_.name, failure.what()));
      return std::move(*login);
    }
  }

 private:
  Login ThroughLibssh() {
    std::unique_ptr<Transport> transport = ConnectOverSsh(target_.name, destination_, settings_, dialogue_);
    RemoteShell shell(*transport, target_.Label(), kShellTimeoutS);
    return {std::move(transport), std::move(shell)};
  }

  Login ThroughCommand(const std::string& command) {
    std::unique_ptr<Transport> transport = SpawnCommand(command, dialogue_);
    try {
      RemoteShell shell(*transport, target_.Label(), HasTerminal() ? kTypingTimeoutS : kShellTimeoutS);
      return {std::move(transport), std::move(shell)};
    } catch (const Error& error) {
      throw ExplainFailureOfClient(*transport, error);
    }
  }

  Error ExplainFailureOfClient(Transport& client, const Error& error) const {
    if (target_.name.empty()) return error;
    const std::string said = client.ErrorOutput();
    const std::string cause = fmt::format("ssh cannot log in to {}: {}", target_.name, LastWords(said));
    // Only OpenSSH words the message so, even where we have not asked it for its settings.
    const SshSettings settings = settings_.value_or(SshSettings::Parse(""));
    const std::vector<std::string> lines = ServerOffer::InMessageOfOpenSsh(said).MissingLines(settings);
    if (!lines.empty()) return {cause, HowToAddLines(lines, destination_)};

    const bool has_ssh_itself_failed = settings_ && !said.empty() && !client.AwaitExitStatus();
    if (!has_ssh_itself_failed) return error;
    return {cause,
            fmt::format("get '{}' to work; its option -v shows each step", destination_.TrialCommand())};
  }

  // Without a terminal ssh may still get a password from SSH_ASKPASS.
  std::optional<Login> TryOpenSshWithoutQuestions() {
    if (!settings_) return std::nullopt;
    std::vector<std::string> options;
    if (HasTerminal()) options.emplace_back("-oBatchMode=yes");
    if (!settings_->IsOn("connecttimeout"))
      options.push_back(fmt::format("-oConnectTimeout={}", kConnectTimeoutS));
    try {
      return ThroughCommand(OpenSshCommandLine(destination_, *settings_, options));
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  const TargetOptions& target_;
  SshDestination destination_;
  std::optional<SshSettings> settings_;
  LoginDialogue dialogue_;
};

}  // namespace

Login LogIn(const TargetOptions& target) {
  try {
    return LoginAttempts(target).Run();
  } catch (const Error&) {
    LoginDialogue::ThrowIfCancelled();
    throw;
  }
}

}  // namespace xprof
