// The small form of an unwind rule, which the caches hold.
#pragma once

#include <cstdint>

#include "target/arch/arch.h"
#include "target/unwind/cfi_row.h"

namespace xprof {

// How to leave the frame at one address. Nearly every row of unwind data reduces to this: the canonical frame
// address (CFA), which is the caller's stack pointer, is sp or fp plus an offset. The return address and the
// caller's fp are in slots that count from the CFA.
struct CompactRule {
  enum class Kind : uint8_t {
    kFromSp,        // The CFA counts from the stack pointer.
    kFromFp,        // The CFA counts from the frame pointer.
    kOutermost,     // The frame has no caller.
    kNeedsFullRow,  // The row of unwind data does not fit this form.
    kMissing,       // Nothing tells how to leave the frame.
    kFrameRecord,   // The frame pointer is known to be the function's own, but the size of its frame is not.
    kSignalReturn,  // This is the trampoline to which a signal handler returns.
    kFibreStart,    // No call made this return address: makecontext or its like has put it on a new stack.
    kLazyStub,      // This is a PLT stub, which may have pushed words above the return address.
    kGoRuntime,     // This function of Go's runtime changes stacks, or a signal handler has entered it.
  };

  static CompactRule Derived(Kind kind) { return {kind, /*is_derived=*/true}; }

  Kind kind = Kind::kMissing;
  bool is_derived = false;  // It comes from the instructions and not from a table, so it has to be checked.
  int32_t cfa_offset = 0;
  int32_t return_slot = 0;  // Zero if the return address is still in the link register.
  int32_t fp_slot = 0;      // Zero if the frame pointer is unchanged.

  bool has_cfa() const { return kind == Kind::kFromSp || kind == Kind::kFromFp; }
};

// Whether the rule is that of a function's first instruction.
inline bool IsAsJustCalled(const CompactRule& rule, const Arch& arch) {
  return rule.kind == CompactRule::Kind::kFromSp && rule.cfa_offset == arch.call_pushed_bytes();
}

// Gives kFromSp, kFromFp, kOutermost or kNeedsFullRow.
CompactRule Compact(const CfiRow& row, const Arch& arch);

}  // namespace xprof
