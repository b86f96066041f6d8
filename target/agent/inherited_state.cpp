#include "target/agent/inherited_state.h"

#include <initializer_list>

namespace xprof {

InheritedState InheritedState::TakeOver() {
  InheritedState state;
  sigset_t blocked;
  sigemptyset(&blocked);
  // A terminal or a batch system signals the whole job, and the app decides what comes of that.
  for (const int signal :
       {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ, SIGCHLD, kOrphanedSignal}) {
    sigaddset(&blocked, signal);
  }
  sigprocmask(SIG_BLOCK, &blocked, &state.mask_);
  const struct sigaction default_action {};
  sigaction(SIGCHLD, &default_action, &state.child_action_);  // If it is ignored, no child can be waited for.
  getrlimit(RLIMIT_NOFILE, &state.open_files_);
  const rlimit raised{state.open_files_.rlim_max, state.open_files_.rlim_max};
  setrlimit(RLIMIT_NOFILE, &raised);
  return state;
}

void InheritedState::Restore() const {
  setrlimit(RLIMIT_NOFILE, &open_files_);
  sigaction(SIGCHLD, &child_action_, nullptr);
  sigprocmask(SIG_SETMASK, &mask_, nullptr);
}

}  // namespace xprof
