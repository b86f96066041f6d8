#pragma once

#include <string>

#include "target/inject/abi/trace.h"

namespace xprof {

// Runs the probe as a process of the agent's, so that it is not sampled and the app gets no SIGCHLD. The
// probe and all that it has started are ended at the trial's time limit, or soon after the socket `asker`
// hangs up.
TrialOutcome RunTrialBuild(const std::string& probe_path, const TrialRequest& trial, int asker);

}  // namespace xprof
