// What sampling needs for a process that was running before it had events.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "drivers/perf_event/event_set.h"
#include "target/base/problem.h"
#include "target/record/task_sink.h"

namespace xprof {

// Threads that exist already inherit no events, so each is given its own. `opened_tid` has them already,
// unless it is zero.
Problem AddThreadsOfProcess(pid_t pid, pid_t opened_tid, EventSet& events);

// Tells the sink of a process's threads and code, as the kernel would have if the process had just started.
void DescribeRunningProcess(pid_t pid, uint64_t time_ns, TaskSink& sink);

}  // namespace xprof
