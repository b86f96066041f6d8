// The system call that a thread is blocked in, as /proc/PID/syscall shows it without stopping the thread.
#pragma once

#include <cstdint>
#include <string>

#include "drivers/tracee/system_call.h"
#include "target/system/task_id.h"

namespace xprof {

struct BlockedSystemCall {
  enum class State : uint8_t {
    kUnknown,             // The thread is gone, or this user may not trace it.
    kRunning,             // It runs or waits for a CPU, in its own code or in the kernel.
    kOutsideSystemCalls,  // It is blocked by something else, such as a page fault.
    kInSystemCall,        // It is blocked in `call`.
  };

  State state = State::kUnknown;
  SystemCall call;
};

BlockedSystemCall ParseBlockedSystemCall(const std::string& text);

// Whether the kernel itself resumes the wait, with the rest of its timeout, after a signal without a handler.
bool IsResumedExactly(TaskId task, const BlockedSystemCall& blocked);

}  // namespace xprof
