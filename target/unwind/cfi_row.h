// One row of DWARF call frame information (CFI): how to recover the caller's registers at one address.
#pragma once

#include <array>
#include <cstdint>

#include "target/arch/registers.h"
#include "target/base/bytes.h"

namespace xprof {

// Where the caller's value of one register is.
struct RegisterRule {
  enum class Kind : uint8_t {
    kUnchanged,     // It is still in the register.
    kUndefined,     // It is lost.
    kAtOffset,      // It is saved at the CFA plus `number`.
    kIsOffset,      // It equals the CFA plus `number`.
    kInRegister,    // It is in the register `number`.
    kAtExpression,  // It is saved at the address that `expression` gives.
    kIsExpression,  // It equals what `expression` gives.
  };
  Kind kind = Kind::kUnchanged;
  int64_t number = 0;
  ByteReader expression;

  bool is_unchanged() const { return kind == Kind::kUnchanged; }
};

struct CfiRow {
  // The canonical frame address (CFA) is the stack pointer that the caller had before its call. It is the
  // expression's value if there is one, and else the register plus the offset.
  uint64_t cfa_register = kRegisterCount;
  int64_t cfa_offset = 0;
  ByteReader cfa_expression;

  std::array<RegisterRule, kRegisterCount> rules;
  uint64_t return_register = 0;
  bool is_signal_frame = false;  // The caller was interrupted, so its address is no return address.

  const RegisterRule& return_rule() const { return rules[return_register]; }
};

}  // namespace xprof
