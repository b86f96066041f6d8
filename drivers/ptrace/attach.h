// Makes the agent the tracer of its own child, and explains why if the kernel refuses.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "target/base/problem.h"

namespace xprof {

enum class AttachMethod : uint8_t {
  kSeize,   // PTRACE_SEIZE, from Linux 3.4.
  kAttach,  // PTRACE_ATTACH. New threads then start with a SIGSTOP, and job control needs the tracer's help.
  kAttachHidingStops,  // The same before Linux 3.0, where parents need its help too; see hidden_stops.h.
};

// What PTRACE_ATTACH amounts to on this kernel.
AttachMethod MethodWithoutSeize();

// Traces a running child of ours, and all that it starts.
Result<AttachMethod> AttachToChild(pid_t pid);

// The same for a stopped tracee that is no child of ours, and so must outlive the agent.
void FollowDescendantsOf(pid_t tid);

// Tries the first on a child that is made for the purpose.
Problem ProbePtrace();

// The whole life of such a child, and its end.
[[noreturn]] void IdleUntilKilled();
void KillAndReapTracee(pid_t pid);

}  // namespace xprof
