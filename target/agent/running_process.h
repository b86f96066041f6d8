// A process to attach to. The agent never signals or stops it.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "target/base/problem.h"
#include "target/link/messages.h"

namespace xprof {

// The one process that the scope names, by the id of any of its threads or by its name.
Result<pid_t> FindProcess(const Scope& scope);

// Empty for a kernel thread, and for a process that is gone.
std::vector<std::string> CommandLineOf(pid_t pid);

// Whether any thread of the process has not ended.
bool IsAlive(pid_t pid);

}  // namespace xprof
