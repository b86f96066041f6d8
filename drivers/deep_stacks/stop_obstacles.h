// Tells from /proc whether a thread can be traced and stopped now without changing what the app does.
#pragma once

#include <cstdint>

#include "drivers/deep_stacks/stop_pacer.h"
#include "drivers/tracee/blocked_syscall.h"
#include "drivers/tracee/tracee_access.h"

namespace xprof {

enum class StopObstacle : uint8_t {
  kNone,             // The thread may be stopped.
  kGone,             // It has ended.
  kDebugged,         // It has another tracer.
  kForbidden,        // We may not trace it, now or later.
  kChildSignal,      // If a child ended during the stop, another thread's system call would be interrupted.
  kPendingContinue,  // A SIGCONT waits for it, which our SIGSTOP would discard.
};

StopObstacle FindStopObstacle(TraceeAccess& access, TaskId task);

// Whether the thread is running, or, for a patient stop, in a wait that a signal's stop cannot change.
bool CanStayTraced(TaskId task, const BlockedSystemCall& blocked, StopManner manner);

}  // namespace xprof
