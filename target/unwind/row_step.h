// A step by a full row of call frame information. It recovers every register, and is far slower than a step
// by a compact rule, since rows are not cached.
#pragma once

#include "target/unwind/cursor.h"

namespace xprof {

// `here` is the cursor's place, and has a module.
Step StepByRow(Cursor& cursor, const ResolvedAddress& here);

}  // namespace xprof
