// Counts the events that need no counter, for a process and all its descendants, in the kernel too.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <vector>

#include "drivers/perf_event/event_attrs.h"
#include "drivers/perf_event/perf_event.h"
#include "target/base/posix.h"
#include "target/link/messages.h"

namespace xprof {

// An event without a ring can be inherited and still follow its task to any CPU, so one descriptor does for
// all. Once the threads are added, any thread may use it.
class FamilyTotals {
 public:
  // CPU time is always counted.
  FamilyTotals(std::vector<EventSpec> events, bool counts_kernel);

  // False, with errno set, if the kernel refuses.
  bool AddThread(pid_t tid, EventStart start);
  void Enable() const;
  // Linux 2.6.38 turns a thread's own events off at its end, and those of all descendants that are born later
  // too.
  void OnThreadEnd(pid_t tid) const;

  size_t descriptor_count() const;
  EventCounts CountsOf(uint32_t metric) const;

 private:
  std::vector<EventSpec> events_;
  const bool counts_kernel_;
  std::map<pid_t, std::vector<UniqueFd>> by_thread_;  // In the order of `events_`.
};

}  // namespace xprof
