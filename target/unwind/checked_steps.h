// Steps out of code that has no unwind data. Each is taken only if what it finds bears it out.
#pragma once

#include "target/unwind/cursor.h"

namespace xprof {

// Whether a function could return there: a call ends there, or it starts a signal trampoline or a fibre.
bool IsReturnAddress(const Cursor& cursor, uint64_t address);

// For kFromSp, kFromFp, kFrameRecord and kLazyStub. kUnknownCode leaves the cursor as it was.
Step StepByCheckedRule(Cursor& cursor, const CompactRule& rule);

Step StepOutOfSignalTrampoline(Cursor& cursor);

// For code whose instructions are not at hand, or do not tell where its frame is. A function that leaves the
// frame pointer alone would lose its caller to such a step, so it is taken only where no caller can lie
// between.
Step StepWithoutRule(Cursor& cursor);

}  // namespace xprof
