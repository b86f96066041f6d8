#include "host/remote/agent.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include "host/base/console.h"
#include "host/base/escape.h"
#include "host/base/files.h"
#include "host/base/values.h"
#include "host/remote/agent_file.h"
#include "host/remote/prompt.h"
#include "host/remote/ssh_transport.h"
#include "host/remote/target_name.h"
#include "target/base/text.h"
#include "target/link/messages.h"

namespace xprof {
namespace {

constexpr unsigned kLoginPatienceS = 28;
constexpr unsigned kTypingPatienceS = 300;

// A local link always ends with an end of file, but a dead network sends none.
unsigned SilenceLimitS(const TargetOptions& target) {
  constexpr unsigned kDefaultS = 20;
  constexpr uint64_t kLeastS = 2;  // Heartbeats come once a second.
  constexpr uint64_t kMostS = 1'000'000;
  if (!target.IsRemote()) return 0;
  const std::string setting = Environment("XPROF_LINK_TIMEOUT");
  if (setting.empty()) return kDefaultS;
  return static_cast<unsigned>(std::min(ParseCount(setting, "XPROF_LINK_TIMEOUT", kLeastS), kMostS));
}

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

Agent::Agent(TargetOptions target, const std::function<void()>& connected)
    : target_(std::move(target)), silence_limit_s_(SilenceLimitS(target_)) {
  if (target_.IsRemote()) {
    StartOnTarget(connected);
  } else {
    if (connected) connected();
    StartHere();
  }
  std::string output;
  if (!ReadThrough(transport_->fd(), XPROF_AGENT_BANNER "\n", kLoginPatienceS, output))
    throw StartFailure(output);
  link_ = std::make_unique<Link>(transport_->fd(), transport_->fd(), silence_limit_s_);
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

RemoteShell Agent::LogIn() {
  LoginDialogue dialogue;
  const bool is_own_command = !target_.ssh_command.empty();
  try {
    transport_ = is_own_command ? SpawnCommand(SshCommandLine(target_), dialogue)
                                : ConnectOverSsh(target_.name, target_.ssh_config, dialogue);
    return {*transport_, target_.Label(),
            is_own_command && HasTerminal() ? kTypingPatienceS : kLoginPatienceS};
  } catch (const Error&) {
    transport_.reset();  // A client must be gone before the terminal is restored and handed on.
    LoginDialogue::ThrowIfCancelled();
    throw;
  }
}

void Agent::StartOnTarget(const std::function<void()>& connected) {
  RemoteShell shell = LogIn();
  LoginDialogue::AwaitAll();
  if (connected) connected();
  deployment_ = DeployAgent(shell, target_.tmp_dir);
  shell.Exec(ShellCommand({deployment_.agent_path, "--remote", deployment_.directory}));
}

// Longer than ours, so that we are the first to give up, and can name the cause.
unsigned Agent::SilenceLimitForAgentS() const { return silence_limit_s_ + (silence_limit_s_ + 3) / 4; }

void Agent::ThrowIfFailure(const std::string& message) {
  Outcome outcome;
  if (DecodeRecord(message, outcome) && outcome.problem)
    throw Error(outcome.problem.what, outcome.problem.remedy);
}

Error Agent::StartFailure(const std::string& output) const {
  const size_t refusal = output.find(XPROF_AGENT_REFUSAL);
  if (refusal != std::string::npos) {
    const std::vector<std::string> lines = Split(output.substr(refusal), '\n');
    if (lines.size() >= 3) return {lines[1], lines[2]};
  }
  const std::string words = LastWords(output + "\n" + transport_->Complaints());
  return {fmt::format("the agent {} did not start on {}{}", deployment_.agent_path, target_.Label(),
                      words.empty() ? "" : ": " + words),
          "check that the file may be run, and reinstall xprof if it is damaged"};
}

Error Agent::LinkFailure() const {
  const std::string name = target_.Label();
  if (link_->state() == LinkState::kSilent) {
    return {fmt::format("the link to {} was silent for {} s", name, silence_limit_s_),
            "check the network, and that the target is up; XPROF_LINK_TIMEOUT sets the limit"};
  }
  if (link_->state() == LinkState::kGarbled) {
    return {fmt::format("{} sent something that is not xprof's protocol", name),
            "check that no login script leaves a process that prints"};
  }
  if (!target_.IsRemote()) return {"the agent was killed", "look in 'dmesg' for the out-of-memory killer"};
  const std::string words = LastWords(transport_->Complaints());
  return {fmt::format("the link to {} was lost{}", name, words.empty() ? "" : " (" + words + ")"),
          "check the network, that the target is up, and that nothing killed the agent there"};
}

}  // namespace xprof
