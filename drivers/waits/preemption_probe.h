#pragma once

namespace xprof {

// Whether switch records say that a thread was preempted, as they do since Linux 4.17. It makes two threads
// of its own take turns on one CPU for a moment.
bool KernelMarksPreemption();

}  // namespace xprof
