// Gives the groups of events their turns on the counters, where that cannot be left to the kernel.
#pragma once

#include <cstdint>
#include <mutex>

#include "drivers/perf/event_switch.h"
#include "drivers/perf/fast_phase.h"
#include "drivers/perf_event/turns.h"
#include "drivers/source/driver.h"

namespace xprof {

// Any thread may use it.
class TurnTaker {
 public:
  TurnTaker(const SamplingRequest& request, EventSwitch& event_switch, const FastPhase& fast_phase);

  // Returns the time at which the next turn is due.
  uint64_t BeginNextTurnWhenDue();
  // The present turn is the last.
  void Finish();

 private:
  const bool is_app_launched_;
  EventSwitch& event_switch_;
  const FastPhase& fast_phase_;

  std::mutex mutex_;  // For the rest.
  TurnClock clock_;
  bool is_finished_ = false;
};

}  // namespace xprof
