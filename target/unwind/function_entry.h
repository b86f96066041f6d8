#pragma once

#include <cstdint>

#include "target/unwind/unwind_module.h"

namespace xprof {

// The file offset of the first instruction of the function that holds `offset`. False unless that instruction
// runs once for each call: not for a cold part, which is jumped to, nor for a function that loops back to its
// start.
bool FindCountableEntry(Architecture architecture, UnwindModule& module, uint64_t offset,
                        uint64_t& entry_offset);

}  // namespace xprof
