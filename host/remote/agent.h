// The host's end of a running agent, on this machine or on a target.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "host/remote/deploy.h"
#include "target/link/link.h"

namespace xprof {

// All are empty for this machine.
struct TargetOptions {
  std::string name;         // -target.
  std::string ssh_config;   // -ssh-config.
  std::string ssh_command;  // -ssh-command: a client to run instead of libssh.
  std::string tmp_dir;      // -target-tmp-dir.

  bool IsRemote() const { return !name.empty() || !ssh_command.empty(); }
  // For messages.
  std::string Label() const;
};

// An object that exists has an agent that answers. One thread asks and awaits, while others may use the other
// channels of the link.
class Agent {
 public:
  // Logs in, deploys the agent and starts it. `connected` is called between the login and the deployment.
  explicit Agent(TargetOptions target, const std::function<void()>& connected = {});
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  // Waits briefly for the agent to clean up.
  ~Agent();

  const TargetOptions& target() const { return target_; }
  const Deployment& deployment() const { return deployment_; }
  Link& link() { return *link_; }

  // Passes over other messages. Throws if the agent reports a failure, or the link goes down.
  template <typename Reply>
  Reply Await() {
    Reply reply;
    std::string message;
    while (link_->Receive(Channel::kControl, message)) {
      if (DecodeRecord(message, reply)) return reply;
      ThrowIfFailure(message);
    }
    throw LinkFailure();
  }

  template <typename Reply, typename Request>
  Reply Ask(const Request& request) {
    link_->SendControl(request);
    return Await<Reply>();
  }

  // How long a running agent waits for a word from us; zero for ever.
  unsigned SilenceLimitForAgentS() const;
  // Why the link is down.
  Error LinkFailure() const;

 private:
  static void ThrowIfFailure(const std::string& message);
  Error StartFailure(const std::string& output) const;
  std::string ErrorOutputSinceLogin() const;
  void StartHere();
  void StartOnTarget(const std::function<void()>& connected);

  const TargetOptions target_;
  const unsigned silence_limit_s_;  // Zero for none.
  Deployment deployment_;
  std::unique_ptr<Transport> transport_;
  size_t login_noise_bytes_ = 0;  // What the error output held before the agent started.
  std::unique_ptr<Link> link_;    // It uses the socket of transport_.
};

}  // namespace xprof
