#pragma once

#include <cstdint>

#include "target/base/byte_source.h"
#include "target/unwind/machine.h"

namespace xprof {

// x86 cannot be decoded backwards with certainty, so the same bytes may read as both kinds.
struct CallSite {
  bool may_be_direct = false;
  int64_t distance = 0;  // From the return address to the callee of a direct call.
  bool may_be_indirect = false;

  bool may_be_call() const { return may_be_direct || may_be_indirect; }
};

// Decodes the call instruction, if any, that ends at a file offset.
CallSite CallBefore(Architecture architecture, const ByteSource& file, uint64_t return_offset);

}  // namespace xprof
