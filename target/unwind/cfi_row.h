// One row of DWARF call frame information: how to recover the caller's registers at one address.
#pragma once

#include <array>
#include <cstdint>

#include "target/base/bytes.h"
#include "target/unwind/machine.h"

namespace xprof {

struct RegisterRule {
  enum class Kind : uint8_t {
    kUnchanged,
    kUndefined,
    kAtOffset,      // Saved at CFA + number.
    kIsOffset,      // Equals CFA + number.
    kInRegister,    // Held by register `number`.
    kAtExpression,  // Saved at the expression's value.
    kIsExpression,
  };
  Kind kind = Kind::kUnchanged;
  int64_t number = 0;
  ByteReader expression;
};

struct CfiRow {
  // The canonical frame address: the expression if there is one, else register plus offset.
  uint64_t cfa_register = kRegisterCount;
  int64_t cfa_offset = 0;
  ByteReader cfa_expression;
  std::array<RegisterRule, kRegisterCount> rules;
  uint64_t return_register = 0;
  bool is_signal_frame = false;  // The caller was interrupted, so its address is exact.
};

}  // namespace xprof
