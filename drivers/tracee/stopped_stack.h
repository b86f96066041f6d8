// The stack of a thread that ptrace has stopped.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "drivers/tracee/tracee_access.h"
#include "target/unwind/stack_memory.h"

namespace xprof {

// Reads as much of the stack as the unwinder asks for, so depth has no limit. It lasts for one sample.
class StoppedStack final : public StackMemory {
 public:
  // `buffer` is the caller's, so that it can serve many samples. A limit of zero is no limit.
  StoppedStack(TraceeAccess& access, pid_t tid, std::string& buffer, uint64_t limit_bytes)
      : access_(access),
        tid_(tid),
        buffer_(buffer),
        bytes_left_(limit_bytes != 0 ? limit_bytes : UINT64_MAX) {}

 private:
  // Most stacks fit in the first window. Each further one is twice as large, so a deep stack takes few reads.
  static constexpr size_t kFirstWindowBytes = size_t{8} << 10;

  bool MoveWindow(uint64_t address) override;

  TraceeAccess& access_;
  const pid_t tid_;
  std::string& buffer_;
  uint64_t bytes_left_;
  size_t window_bytes_ = kFirstWindowBytes;
};

}  // namespace xprof
