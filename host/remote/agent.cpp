#include "host/remote/agent.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include "host/base/console.h"
#include "host/base/escape.h"
#include "host/remote/agent_file.h"
#include "host/remote/prompt.h"
#include "host/remote/ssh_transport.h"
#include "host/remote/target_name.h"
#include "target/protocol/messages.h"
#include "target/protocol/text.h"

namespace xprof {
namespace {

constexpr unsigned kSilenceLimitS = 20;
constexpr unsigned kLoginPatienceS = 28;
constexpr unsigned kTypingPatienceS = 300;

// The user's command may name the host itself.
std::string SshCommandLine(const TargetOptions& target) {
  const std::string command = Trim(target.ssh_command);
  std::vector<std::string> words;
  if (!target.ssh_config.empty() && BaseName(command.substr(0, command.find(' '))) == "ssh" &&
      !Contains(command, " -F")) {
    words = {"-F", target.ssh_config};
  }
  if (!target.name.empty() && !command.ends_with(" " + target.name) &&
      !command.ends_with("@" + target.name)) {
    const TargetName name = TargetName::Parse(target.name);
    if (name.port != 0) words.insert(words.end(), {"-p", std::to_string(name.port)});
    words.push_back(name.user.empty() ? name.host : name.user + "@" + name.host);
  }
  words.emplace_back("/bin/sh");
  return command + " " + ShellCommand(words);
}

}  // namespace

Agent::Agent(TargetOptions target, const std::function<void()>& connected) : target_(std::move(target)) {
  if (target_.IsRemote()) {
    StartOnTarget(connected);
  } else {
    if (connected) connected();
    StartHere();
  }
  std::string output;
  if (!ReadThrough(transport_->fd(), XPROF_AGENT_BANNER "\n", kLoginPatienceS, output)) {
    const std::string words = LastWords(output + "\n" + transport_->Complaints());
    throw Error(fmt::format("the agent {} did not start on {}{}", deployment_.agent_path, target_.Label(),
                            words.empty() ? "" : ": " + words),
                "check that the file may be run, and reinstall xprof if it is damaged");
  }
  // A local agent is stopped and continued together with us, so its silence means nothing.
  link_ = std::make_unique<Link>(transport_->fd(), transport_->fd(), target_.IsRemote() ? kSilenceLimitS : 0);
}

Agent::~Agent() {
  constexpr unsigned kCleanUpPatienceS = 3;
  const bool was_open = link_->state() == LinkState::kOpen;
  link_.reset();
  shutdown(transport_->fd(), SHUT_WR);
  std::string ignored;
  if (was_open) ReadThrough(transport_->fd(), XPROF_AGENT_BANNER, kCleanUpPatienceS, ignored);
}

void Agent::StartHere() {
  deployment_.architecture = HostArchitecture();
  deployment_.agent_path = AgentFile::Load(deployment_.architecture).path;
  transport_ = SpawnLocalAgent(deployment_.agent_path);
}

void Agent::StartOnTarget(const std::function<void()>& connected) {
  const bool is_own_command = !target_.ssh_command.empty();
  transport_ = is_own_command ? SpawnCommand(SshCommandLine(target_))
                              : ConnectOverSsh(target_.name, target_.ssh_config);
  RemoteShell shell(*transport_, target_.Label(),
                    is_own_command && HasTerminal() ? kTypingPatienceS : kLoginPatienceS);
  if (connected) connected();
  deployment_ = DeployAgent(shell, target_.tmp_dir);
  shell.Exec(ShellCommand({deployment_.agent_path, "--remote", deployment_.directory}));
}

Error Agent::LinkFailure() const {
  const std::string name = target_.Label();
  if (link_->state() == LinkState::kSilent) {
    return {fmt::format("the link to {} was silent for {} s", name, kSilenceLimitS),
            "check the network, and that the target is up"};
  }
  if (link_->state() == LinkState::kGarbled) {
    return {fmt::format("{} sent something that is not xprof's protocol", name),
            "check that no login script leaves a process that prints"};
  }
  if (!target_.IsRemote()) return {"the agent was killed", "look in 'dmesg' for the out-of-memory killer"};
  const std::string words = Between(transport_->Complaints(), "xprof-agent: ", "\n");
  return {fmt::format("the link to {} was lost{}", name, words.empty() ? "" : " (" + words + ")"),
          "check the network, that the target is up, and that nothing killed the agent there"};
}

}  // namespace xprof
