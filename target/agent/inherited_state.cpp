#include "target/agent/inherited_state.h"

namespace xprof {

InheritedState InheritedState::TakeOver() {
  InheritedState state;
  sigset_t blocked;
  // A terminal or a batch system signals the whole job, and the app decides what comes of that.
  sigfillset(&blocked);
  sigprocmask(SIG_BLOCK, &blocked, &state.mask_);
  const struct sigaction default_action {};
  sigaction(SIGCHLD, &default_action, &state.child_action_);  // If it is ignored, no child can be waited for.
  getrlimit(RLIMIT_NOFILE, &state.open_files_);
  const rlimit raised{state.open_files_.rlim_max, state.open_files_.rlim_max};
  setrlimit(RLIMIT_NOFILE, &raised);
  return state;
}

void InheritedState::StopIgnoringSignals() {
  const struct sigaction default_action {};
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, &default_action, nullptr);
}

void InheritedState::Restore() const {
  setrlimit(RLIMIT_NOFILE, &open_files_);
  sigaction(SIGCHLD, &child_action_, nullptr);
  sigprocmask(SIG_SETMASK, &mask_, nullptr);
}

}  // namespace xprof
