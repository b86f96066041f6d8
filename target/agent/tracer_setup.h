// Sets the environment variables that make an app load the tracers.
#pragma once

#include <string>

#include "target/agent/app_command.h"
#include "target/base/problem.h"
#include "target/link/messages.h"

namespace xprof {

// `address` is where the tracers find the agent. It becomes the value of kTraceVariable.
Problem AddTracers(const StartRequest& request, const std::string& address, AppCommand& command);

}  // namespace xprof
