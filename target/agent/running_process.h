// A process to attach to. The agent never signals or stops it.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "target/link/messages.h"

namespace xprof {

Problem FindProcess(const Scope& scope, pid_t& pid);
std::vector<std::string> CommandLineOf(pid_t pid);
bool IsAlive(pid_t pid);

}  // namespace xprof
