// Registers and bytes in, frames out, for any instruction set on any machine.
#pragma once

#include <cstdint>
#include <vector>

#include "target/arch/arch.h"
#include "target/format/records.h"
#include "target/unwind/code_map.h"
#include "target/unwind/stack_memory.h"

namespace xprof {

// The machine that a stack comes from.
struct UnwindTarget {
  const Arch* arch = &NativeArch();
  uint64_t code_address_mask = ~uint64_t{0};  // It clears pointer-authentication bits.
};

// Appends the thread's frames, innermost first; there is always one. Several threads may unwind at once if
// they share no UnwindModule.
StackEnd Unwind(const UnwindTarget& target, const Registers& registers, StackMemory& memory, CodeMap& code,
                std::vector<Frame>& frames);

}  // namespace xprof
