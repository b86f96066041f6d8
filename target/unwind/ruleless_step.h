// The last resort: a step out of code whose instructions are not at hand, or do not tell where its frame is.
#pragma once

#include "target/unwind/cursor.h"

namespace xprof {

// It mostly follows the frame pointer. A function that leaves the frame pointer alone would lose its caller
// to such a step, so the step is taken only where no caller can lie between.
Step StepWithoutRule(Cursor& cursor);

}  // namespace xprof
