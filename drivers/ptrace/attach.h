#pragma once

#include <sys/types.h>

#include "target/link/messages.h"

namespace xprof {

// Traces a running child of ours, and all that it starts. `is_seized` tells whether PTRACE_SEIZE (Linux 3.4)
// did it; without that, new tasks start with a SIGSTOP and job control needs help.
Problem AttachToChild(pid_t pid, bool& is_seized);

// Empty when ptrace works here.
Problem ProbePtrace();

}  // namespace xprof
