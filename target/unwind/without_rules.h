// Steps out of code that has no unwind data: signal trampolines, entry points, stubs, assembly and JIT code.
#pragma once

#include <cstdint>

#include "target/unwind/unwinder.h"

namespace xprof {

enum class Step : uint8_t {
  kCalled,       // The registers are the caller's, and pc is a return address.
  kInterrupted,  // They are those of the code that a signal interrupted.
  kOutermost,
  kPlanted,
  kUnknownCode,
  kFailed,
};

// A return address found this way counts only if a call that can lead here stands before it.
Step StepWithoutRules(const UnwindTarget& target, CodeMap& code, const CodeRegion& region, bool pc_is_exact,
                      StackMemory& memory, Registers& registers);

}  // namespace xprof
