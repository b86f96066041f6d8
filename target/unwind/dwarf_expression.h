// Evaluates the DWARF expressions of call frame information (DWARF 5, sections 2.5 and 6.4.2).
#pragma once

#include <cstdint>

#include "target/arch/arch.h"
#include "target/base/bytes.h"
#include "target/base/check.h"
#include "target/unwind/stack_memory.h"

namespace xprof {

// The frame in which an expression is evaluated.
struct ExpressionContext {
  const Arch& arch;
  const Registers& registers;
  StackMemory& memory;
};

// Both are false when the expression is malformed, runs too long, or needs a register or memory that is not
// known. The expression of a register starts with the CFA on its stack.
XPROF_MUST_USE bool EvaluateCfaExpression(ByteReader expression, const ExpressionContext& context,
                                          uint64_t& result);
XPROF_MUST_USE bool EvaluateRegisterExpression(ByteReader expression, const ExpressionContext& context,
                                               uint64_t cfa, uint64_t& result);

}  // namespace xprof
