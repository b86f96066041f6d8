// How the kernel names a thread.
#pragma once

#include <cstdint>

namespace xprof {

// A process's first thread has the process's id as its own.
struct TaskId {
  uint32_t pid = 0;
  uint32_t tid = 0;
};

}  // namespace xprof
