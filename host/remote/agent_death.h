// Says why an agent has ended before its time. A `status` is as a shell gives it: 128 and more for a signal.
#pragma once

#include <optional>
#include <string>

#include "host/base/error.h"

namespace xprof {

// `error_output` is what the agent wrote to its stderr, unless the user has seen that already.
Error ExplainAgentDeath(const std::string& target, int status, const std::string& error_output);

bool IsStatusOfSignal(int status);
// For a name without "SIG", as SSH servers give it. Nothing for a signal that would not end an agent.
std::optional<int> StatusOfSignal(const std::string& name);

}  // namespace xprof
