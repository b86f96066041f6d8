// The agent needs other signal handling and limits than it was started with, and the app must get the
// originals.
#pragma once

#include <sys/resource.h>

#include <csignal>

namespace xprof {

class InheritedState {
 public:
  // Call before any thread starts. Signals are blocked, not caught, which leaves their dispositions alone.
  static InheritedState TakeOver();
  // As an SSH server does for a login. What an -ssh-command ignores for its own sake is not meant for the
  // app.
  static void StopIgnoringSignals();
  // Async-signal-safe.
  void Restore() const;

 private:
  sigset_t mask_{};
  struct sigaction child_action_ {};
  rlimit open_files_{};
};

}  // namespace xprof
