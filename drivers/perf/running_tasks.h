// What sampling needs of processes that were there before it.
#pragma once

#include "drivers/perf_event/event_set.h"
#include "target/record/sample_sink.h"

namespace xprof {

// Events are not inherited by threads that exist already. `opened_tid` has its events, unless it is zero.
// Returns zero, or the errno of a refusal.
int OpenOtherThreads(pid_t pid, pid_t opened_tid, EventSet& events);
// Tells the sink of a process's threads and code, as the kernel would have if it had just started.
void DescribeRunning(pid_t pid, uint64_t time_ns, SampleSink& sink);

}  // namespace xprof
