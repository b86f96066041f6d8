// Programs that gain rights, or that their user may not read. The kernel hides both from their user's tools.
#pragma once

#include "target/format/records.h"
#include "target/system/task_id.h"

namespace xprof {

// Just after a traced exec: whether the program is setuid or setgid, or has capabilities, and lacks them.
bool WasDeniedRights(TaskId task);

// Why the kernel hides the process's program: kGainsRights or kUnreadable. kUnknown if it does not hide it.
GapCause WhyHidden(uint32_t pid);

}  // namespace xprof
