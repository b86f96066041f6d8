// Makes an app load the tracers.
#pragma once

#include <string>

#include "target/agent/app_command.h"

namespace xprof {

// `address` is the value of kTraceVariable.
Problem AddTracers(const StartRequest& request, const std::string& address, AppCommand& command);

}  // namespace xprof
