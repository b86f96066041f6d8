// Tells the user when the ptrace driver has changed what the app does.
#pragma once

#include "drivers/tracee/syscall_repair.h"
#include "target/record/sample_sink.h"

namespace xprof {

enum class AppEffect : uint8_t {
  kStrictModeRefused,
  kOwnPtraceRefused,
  kRightsDenied,
  kTimeoutRenewed,
  kCallInterrupted,
};

void ReportEffect(AppEffect effect, TaskId task, SampleSink& sink);
void ReportRepair(CallRepair::Result result, TaskId task, SampleSink& sink);

// The kernel refuses SECCOMP_MODE_STRICT to a thread that has a filter.
bool AsksForStrictMode(const SystemCall& call);

}  // namespace xprof
