#include "host/remote/agent.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <utility>
#include <vector>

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

// How long the target may be silent before its shell, or the agent, first speaks.
constexpr unsigned kShellTimeoutS = 28;
// The same for the user's own client, which may be asking for a password meanwhile.
constexpr unsigned kTypingTimeoutS = 300;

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

}  // namespace

std::string TargetOptions::Label() const {
  if (!name.empty()) return name;
  return IsRemote() ? "the target" : "this machine";
}

Agent::Agent(TargetOptions target, const std::function<void()>& connected)
    : target_(std::move(target)), silence_limit_s_(SilenceLimitS(target_)) {
  if (target_.IsRemote()) {
    StartOnTarget(connected);
  } else {
    if (connected) connected();
    StartHere();
  }

  const MarkedText greeting = ReadThrough(transport_->fd(), XPROF_AGENT_BANNER "\n", kShellTimeoutS);
  if (!greeting.has_marker) throw StartFailure(greeting.text);
  link_ = std::make_unique<Link>(transport_->fd(), transport_->fd(), silence_limit_s_);
}

Agent::~Agent() {
  constexpr unsigned kCleanUpTimeoutS = 3;
  const bool was_open = link_->state() == LinkState::kOpen;
  link_.reset();
  shutdown(transport_->fd(), SHUT_WR);
  // The marker does not come again. This waits for the end of the stream, which comes when the agent has
  // exited.
  if (was_open) ReadThrough(transport_->fd(), XPROF_AGENT_BANNER, kCleanUpTimeoutS);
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
    if (is_own_command) {
      transport_ = SpawnCommand(SshCommandLine(target_), dialogue);
    } else {
      transport_ = ConnectOverSsh(target_.name, target_.ssh_config, dialogue);
    }
    const bool user_may_be_typing = is_own_command && HasTerminal();
    return {*transport_, target_.Label(), user_may_be_typing ? kTypingTimeoutS : kShellTimeoutS};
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

// A quarter longer than ours, so that we are the first to give up, and can name the cause.
unsigned Agent::SilenceLimitForAgentS() const { return silence_limit_s_ + (silence_limit_s_ + 3) / 4; }

void Agent::ThrowIfFailure(const std::string& message) {
  Outcome outcome;
  if (!DecodeRecord(message, outcome)) return;
  if (outcome.problem.failed()) throw Error(outcome.problem.what, outcome.problem.remedy);
}

Error Agent::StartFailure(const std::string& output) const {
  // An agent that cannot work there prints three lines: a marker, the cause and the remedy.
  const size_t refusal = output.find(XPROF_AGENT_REFUSAL);
  if (refusal != std::string::npos) {
    const std::vector<std::string> lines = Split(output.substr(refusal), '\n');
    if (lines.size() >= 3) return {lines[1], lines[2]};
  }
  const std::string words = LastWords(output + "\n" + transport_->ErrorOutput());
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
  const std::string words = LastWords(transport_->ErrorOutput());
  return {fmt::format("the link to {} was lost{}", name, words.empty() ? "" : " (" + words + ")"),
          "check the network, that the target is up, and that nothing killed the agent there"};
}

}  // namespace xprof
