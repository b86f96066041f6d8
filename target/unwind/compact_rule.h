#pragma once

#include <cstdint>

namespace xprof {

// How to leave the frame at one address. Nearly every row of unwind data reduces to this: CFA = sp or fp +
// offset, with two slots relative to the CFA.
struct CompactRule {
  enum class Kind : uint8_t {
    kFromSp,
    kFromFp,
    kOutermost,
    kNeedsFullRow,
    kMissing,
    kFrameRecord,   // The frame pointer is known to be the function's own, but not the size of its frame.
    kSignalReturn,  // The trampoline to which a signal handler returns.
    kPlanted,       // A return address that no call made: the start of a fibre's stack.
    kLazyStub,      // In an x86-64 PLT, where lazy binding pushes up to two words.
    kGoRuntime,     // A function of Go's runtime that changes stacks, or that a signal handler has entered.
  };
  Kind kind = Kind::kMissing;
  bool is_derived = false;  // From the instructions and not from a table, so its outcome has to be checked.
  int32_t cfa_offset = 0;
  int32_t return_slot = 0;  // Zero: still in the link register.
  int32_t fp_slot = 0;      // Zero: unchanged.
};

}  // namespace xprof
