// Finds out whether this kernel tells preemption from blocking.
#pragma once

namespace xprof {

// Whether switch records say that a thread was preempted, as they do since Linux 4.17. For a moment, the
// calling thread and another compete for one CPU. If that cannot be tried, the kernel gets the benefit of the
// doubt.
bool KernelMarksPreemption();

}  // namespace xprof
