// Runs one trial build (see target/inject/abi/trial.h) in the probe program.
#pragma once

#include <string>

#include "target/inject/abi/trial.h"

namespace xprof {

// The probe program is a process of the agent's, so it is not sampled, and the app gets no SIGCHLD. It is
// killed with all that it has started at the trial's time limit, or soon after the app hangs up
// `apps_socket`. Throws std::system_error if there are no descriptors left for a pipe.
TrialOutcome RunTrialBuild(const std::string& probe_path, const TrialRequest& trial, int apps_socket);

}  // namespace xprof
