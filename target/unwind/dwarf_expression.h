#pragma once

#include <cstdint>

#include "target/base/bytes.h"
#include "target/unwind/machine.h"

namespace xprof {

// Evaluates an expression of call frame information (DWARF 5 section 2.5), starting with `*initial` on the
// stack if given. False when it is malformed, runs too long, or needs a register or memory that is unknown.
bool EvaluateExpression(ByteReader expression, const Registers& registers, StackMemory& memory,
                        const uint64_t* initial, uint64_t& result);

}  // namespace xprof
