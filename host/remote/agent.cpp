#include "host/remote/agent.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "host/base/console.h"
#include "host/base/escape.h"
#include "host/base/files.h"
#include "host/base/values.h"
#include "host/remote/agent_death.h"
#include "host/remote/agent_file.h"
#include "host/remote/login.h"
#include "host/remote/prompt.h"
#include "target/base/text.h"
#include "target/link/messages.h"

namespace xprof {
namespace {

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

void Agent::StartOnTarget(const std::function<void()>& connected) {
  Login login = LogIn(target_);
  transport_ = std::move(login.transport);
  LoginDialogue::AwaitAll();
  if (connected) connected();
  deployment_ = DeployAgent(login.shell, target_.tmp_dir);
  login_noise_bytes_ = transport_->ErrorOutput().size();
  login.shell.Exec(ShellCommand({deployment_.agent_path, "--remote", deployment_.directory}));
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
  const std::optional<int> status = transport_->AwaitExitStatus();
  const std::string words = LastWords(output + "\n" + ErrorOutputSinceLogin());
  if (status && IsStatusOfSignal(*status)) return ExplainAgentDeath(target_.Label(), *status, words);
  return {fmt::format("the agent {} did not start on {}{}", deployment_.agent_path, target_.Label(),
                      words.empty() ? "" : ": " + words),
          "check that the file may be run, and reinstall xprof if it is damaged"};
}

std::string Agent::ErrorOutputSinceLogin() const {
  return transport_->ErrorOutput().erase(0, login_noise_bytes_);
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

  // An agent that has lost the link ends with 0.
  const int status = transport_->AwaitExitStatus().value_or(0);
  if (status != 0) return ExplainAgentDeath(name, status, ErrorOutputSinceLogin());
  if (!target_.IsRemote()) return {"the agent was killed", "look in 'dmesg' for the out-of-memory killer"};
  const std::string words = LastWords(ErrorOutputSinceLogin());
  return {fmt::format("the link to {} was lost{}", name, words.empty() ? "" : " (" + words + ")"),
          "check the network, that the target is up, and that nothing killed the agent there"};
}

}  // namespace xprof
