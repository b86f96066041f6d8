#pragma once

#include <string>

#include "target/protocol/trace.h"

namespace xprof {

// Runs the probe as a process of the agent's, so that it is not sampled and the app gets no SIGCHLD.
TrialOutcome RunTrialBuild(const std::string& probe_path, const TrialRequest& trial);

}  // namespace xprof
