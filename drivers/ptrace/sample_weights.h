// Works out how much CPU time each sample of one thread stands for. No system calls.
#pragma once

#include <cstdint>

#include "drivers/ptrace/user_time_ledger.h"

namespace xprof {

// A thread's own clocks, which count from its start.
struct ThreadClocks {
  uint64_t user_ns = 0;  // In its own code, rounded down to a hundredth of a second.
  uint64_t run_ns = 0;   // On a CPU, exactly. Zero on a kernel that does not keep it.
};

class SampleWeights {
 public:
  SampleWeights() = default;
  // After an exec the thread's clocks go on, and what they show so far is the old program's.
  explicit SampleWeights(ThreadClocks at_exec) : ledger_(at_exec.user_ns), charged_run_ns_(at_exec.run_ns) {}

  // The timer has counted `ticked_ns` since its last signal.
  uint64_t WeighTimerSample(uint64_t ticked_ns, uint64_t interval_ns, ThreadClocks clocks);

  // What the thread did between its last direct sample and this one.
  enum class Activity : uint8_t {
    kOnlyOwnCode,      // So all its run time was spent there.
    kMadeSystemCalls,  // So part of its run time was the kernel's, and much of that was caused by tracing.
  };
  // The driver's direct signal stands for `wall_ns` of wall-clock time. The weight may be zero.
  uint64_t WeighDirectSample(uint64_t wall_ns, Activity activity, ThreadClocks clocks);

 private:
  UserTimeLedger ledger_;
  uint64_t charged_run_ns_ = 0;  // The run time up to here is charged to samples, or written off.
};

}  // namespace xprof
