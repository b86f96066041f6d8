// Tells the user when the ptrace driver has changed what the app does.
#pragma once

#include <cstdint>

#include "drivers/tracee/syscall_repair.h"
#include "target/record/note_sink.h"
#include "target/system/task_id.h"

namespace xprof {

enum class AppEffect : uint8_t {
  kStrictModeRefused,      // The app asked for SECCOMP_MODE_STRICT, and has our filter.
  kOwnPtraceRefused,       // The app tried to trace a thread that we trace.
  kRightsDenied,           // A setuid program runs without its rights.
  kTimeoutRenewed,         // A wait was repeated with its whole timeout.
  kSystemCallInterrupted,  // The app saw EINTR, or a short write.
};

void ReportEffect(AppEffect effect, TaskId task, NoteSink& sink);
// Says nothing if the repair has left the system call unharmed.
void ReportRepair(SystemCallRepair::Result result, TaskId task, NoteSink& sink);

}  // namespace xprof
