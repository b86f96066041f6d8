// Finds out whether this kernel tells a parent that its traced child has stopped.
#pragma once

namespace xprof {

// Before Linux 3.0 only the tracer hears of it. This tries it on two processes that are made for the purpose.
// If that cannot be done, the kernel gets the benefit of the doubt.
bool KernelHidesTracedStops();

}  // namespace xprof
