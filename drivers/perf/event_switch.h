// Turns the events of a run off for a pause, and on again.
#pragma once

#include <mutex>

#include "drivers/perf_event/event_set.h"
#include "drivers/source/driver.h"

namespace xprof {

// Any thread may use it. It leaves the task records alone, which are needed through a pause, and the event of
// the fast phase, which never comes on again.
class EventSwitch {
 public:
  EventSwitch(EventSet& events, const SamplingRequest& request)
      : events_(events), stays_on_in_pauses_(request.measures_waits), is_paused_(request.starts_paused) {}

  void SetPaused(bool is_paused);
  // Events that are opened on a running thread are off. This turns them on, unless they are to be off anyway.
  void EnableNewEvents();
  // Likewise for the groups whose turn is next.
  void BeginTurn(size_t turn);

 private:
  void SwitchAll(void (EventSet::*change)(size_t) const) const;

  EventSet& events_;
  // Waits need their records through a pause, since one may begin in it and end after.
  const bool stays_on_in_pauses_;
  std::mutex mutex_;  // For the next, and so that a pause cannot cross with those two.
  bool is_paused_;
};

}  // namespace xprof
