// The agent needs other signal handling and limits than it was started with, and the app must get the
// originals.
#pragma once

#include <sys/resource.h>

#include <csignal>

namespace xprof {

// Tells the working process that its keeper has died.
constexpr int kOrphanedSignal = SIGPWR;

class InheritedState {
 public:
  // Call before any thread starts. Signals are blocked, not caught, which leaves their dispositions alone.
  static InheritedState TakeOver();
  // Async-signal-safe.
  void Restore() const;

 private:
  sigset_t mask_{};
  struct sigaction child_action_ {};
  rlimit open_files_{};
};

}  // namespace xprof
