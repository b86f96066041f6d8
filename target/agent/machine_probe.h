// Describes the target.
#pragma once

#include "target/agent/scratch.h"
#include "target/link/messages.h"
#include "target/unwind/unwinder.h"

namespace xprof {

// The machine's part of a stream record.
StreamRecord DescribeMachine();
TargetInfo ProbeTarget(const Scratch& scratch);
UnwindTarget NativeUnwindTarget();

}  // namespace xprof
