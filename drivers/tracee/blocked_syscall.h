// The system call that a thread is blocked in, as /proc shows it without stopping the thread.
#pragma once

#include <string>

#include "drivers/tracee/tracee_registers.h"
#include "target/record/sample_sink.h"

namespace xprof {

struct BlockedCall {
  enum class State : uint8_t {
    kUnknown,  // The thread is gone, or this user may not trace it.
    kRunning,  // Or waiting for a CPU, in its own code or in the kernel.
    kOutsideCalls,
    kInCall,
  };
  State state = State::kUnknown;
  SystemCall call;
};

BlockedCall ParseBlockedCall(const std::string& text);
BlockedCall ReadBlockedCall(TaskId task);

// Whether the kernel itself resumes the wait, with the rest of its timeout, after a signal without a handler.
bool IsResumedExactly(TaskId task, const BlockedCall& blocked);

}  // namespace xprof
