// Finds out whether a sample that is taken inside a system call has the thread's true stack pointer.
#pragma once

namespace xprof {

// Before Linux 4.1, the quick way into a system call on x86-64 does not put the stack pointer among the saved
// registers. A sample there has that of the last interrupt or fault, and a copy of the stack from that place.
//
// Ask only where this user may sample the kernel, and samples can hold registers. If it cannot be tried, the
// kernel gets the benefit of the doubt.
bool SamplesHaveStaleStackPointer();

}  // namespace xprof
