// Describes the machine that the agent runs on.
#pragma once

#include "target/agent/scratch.h"
#include "target/link/messages.h"
#include "target/unwind/unwinder.h"

namespace xprof {

// The machine's part of a stream record.
StreamRecord DescribeMachine();

// All that the host needs to plan a collection, or to show for -target-info. It tries each driver.
TargetInfo ProbeTarget(const Scratch& scratch);

// What the unwinder must know to read this machine's stacks.
UnwindTarget NativeUnwindTarget();

}  // namespace xprof
