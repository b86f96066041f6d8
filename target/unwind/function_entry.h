// Finds the instruction at which a breakpoint counts the calls of a function.
#pragma once

#include <cstdint>

#include "target/base/check.h"
#include "target/unwind/unwind_module.h"

namespace xprof {

// Gives the file offset of the first instruction of the function that holds `file_offset`. False unless that
// instruction runs once for each call. It does not in a cold part, which is jumped to, or in a function that
// loops back to its start.
XPROF_MUST_USE bool FindCountableEntry(UnwindModule& module, uint64_t file_offset, uint64_t& entry_offset);

}  // namespace xprof
