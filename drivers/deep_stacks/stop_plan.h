// How one attempt to stop a thread is timed. No system calls.
#pragma once

#include <cstdint>

#include "drivers/deep_stacks/stop_pacer.h"
#include "drivers/perf_format/perf_abi.h"

namespace xprof {

struct StopPlan {
  StopManner manner = StopManner::kPrompt;
  uint64_t lead = 0;            // How many of the trigger's events the thread runs on before the stop.
  uint64_t poll_ns = 0;         // How often to look whether the stop can still come.
  uint64_t longest_run_ns = 0;  // The CPU time that the thread may take to get there.
};

// `event` has the period with which the rings sample it. `look_ns` is the CPU time that a look at /proc has
// just taken, which tells how slow the machine is.
StopPlan PlanStop(const perf::Attr& event, StopManner manner, uint64_t look_ns, uint64_t random_number);

}  // namespace xprof
