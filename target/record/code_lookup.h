// Questions about the code of a process, which the recorder answers from its mappings and unwind data.
#pragma once

#include <cstdint>

#include "target/link/messages.h"
#include "target/system/mapping.h"
#include "target/system/task_id.h"
#include "target/unwind/code_map.h"

namespace xprof {

// Any thread may ask, and a question may read the binary. Addresses are run-time addresses. Frames stay valid
// for the whole run.
class CodeLookup {
 public:
  virtual ~CodeLookup() = default;

  // Finds the first instruction of the function at `address`. False unless a breakpoint there would count the
  // function's calls.
  virtual bool FindEntry(uint64_t time_ns, TaskId task, uint64_t address, FunctionEntry& entry,
                         Frame& frame) = 0;
  // Whether the code at the address has no caller, as in _start.
  virtual bool IsThreadEntry(uint64_t time_ns, TaskId task, uint64_t address) = 0;
  virtual Frame FrameIn(TaskId task, const Mapping& mapping, uint64_t file_offset) = 0;
};

}  // namespace xprof
