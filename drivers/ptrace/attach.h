// Makes the agent the tracer of its own child, and explains why if the kernel refuses.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "target/base/problem.h"

namespace xprof {

enum class AttachMethod : uint8_t {
  kSeize,   // PTRACE_SEIZE, from Linux 3.4.
  kAttach,  // PTRACE_ATTACH. New threads then start with a SIGSTOP, and job control needs the tracer's help.
};

// Traces a running child of ours, and all that it starts.
Result<AttachMethod> AttachToChild(pid_t pid);

// The same for a stopped tracee that is no child of ours, and so must outlive the agent.
void FollowDescendantsOf(pid_t tid);

// Tries the first on a child that is made for the purpose.
Problem ProbePtrace();

}  // namespace xprof
