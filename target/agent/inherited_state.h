// The signal handling and the limits that the agent was started with. The agent needs others for itself, but
// the app must get these, as it would without xprof.
#pragma once

#include <sys/resource.h>

#include <csignal>

namespace xprof {

class InheritedState {
 public:
  // Saves the state, and sets the agent's own. Call it before any thread starts, so that all inherit the
  // mask.
  static InheritedState TakeOver();
  // Gives every signal its default action, as an SSH server does for a login. What an -ssh-command ignores
  // for its own sake is not meant for the app.
  static void StopIgnoringSignals();
  // For the app's process, before exec; async-signal-safe.
  void Restore() const;

 private:
  sigset_t mask_{};
  struct sigaction child_action_ {};
  rlimit open_files_{};
};

}  // namespace xprof
