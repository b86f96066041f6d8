#include "target/agent/inherited_state.h"

#include <pthread.h>

namespace xprof {
namespace {

// perf_event takes a descriptor for each event on each CPU. Only root may go beyond the hard limit.
void RaiseDescriptorLimit(rlim_t hard_limit) {
  constexpr rlim_t kWantedLimit = 65536;
  const rlimit wanted{kWantedLimit, kWantedLimit};
  if (hard_limit < kWantedLimit && setrlimit(RLIMIT_NOFILE, &wanted) == 0) return;

  const rlimit allowed{hard_limit, hard_limit};
  setrlimit(RLIMIT_NOFILE, &allowed);
}

}  // namespace

InheritedState InheritedState::TakeOver() {
  InheritedState state;

  // A terminal or a batch system signals the whole job, and the app decides what comes of that. The signals
  // are blocked and not caught, which leaves their dispositions as the app must inherit them.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &state.mask_);

  // While SIGCHLD is ignored, no child can be waited for.
  const struct sigaction default_action {};
  sigaction(SIGCHLD, &default_action, &state.child_action_);

  getrlimit(RLIMIT_NOFILE, &state.open_files_);
  RaiseDescriptorLimit(state.open_files_.rlim_max);
  return state;
}

void InheritedState::StopIgnoringSignals() {
  const struct sigaction default_action {};
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, &default_action, nullptr);
}

void InheritedState::Restore() const {
  setrlimit(RLIMIT_NOFILE, &open_files_);
  sigaction(SIGCHLD, &child_action_, nullptr);
  pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
}

}  // namespace xprof
