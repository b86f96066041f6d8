// Registers and bytes in, frames out, for any architecture on any machine.
#pragma once

#include <cstdint>
#include <vector>

#include "target/format/records.h"
#include "target/unwind/code_map.h"
#include "target/unwind/machine.h"

namespace xprof {

struct UnwindTarget {
  Architecture architecture = kNativeArchitecture;
  uint64_t code_address_mask = ~uint64_t{0};  // Clears pointer-authentication bits.
};

// Appends the thread's frames, innermost first; there is always one.
StackEnd Unwind(const UnwindTarget& target, const Registers& registers, StackMemory& memory, CodeMap& code,
                std::vector<Frame>& frames);

}  // namespace xprof
