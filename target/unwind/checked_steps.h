// Steps by rules that no table vouches for. Each is taken only if what it finds bears it out.
#pragma once

#include "target/unwind/compact_rule.h"
#include "target/unwind/cursor.h"

namespace xprof {

// For kFromSp, kFromFp, kFrameRecord and kLazyStub. After kUnknownCode the cursor is at the same frame.
Step StepByCheckedRule(Cursor& cursor, const CompactRule& rule);

// For kSignalReturn. It takes all the registers from the frame that the kernel has made.
Step StepOutOfSignalTrampoline(Cursor& cursor);

}  // namespace xprof
