#include "drivers/thread_events/thread_counters.h"

#include <algorithm>
#include <utility>

namespace xprof {

std::unique_ptr<ThreadCounters> ThreadCounters::Open(const std::vector<EventGroup>& groups,
                                                     const Arming& arming) {
  auto counters = std::make_unique<ThreadCounters>();
  for (const EventGroup& group : groups) {
    int leader = kNoGroupLeader;
    for (const EventSpec& event : group.events) {
      if (!counters->Add(event, leader, arming)) return nullptr;
      if (leader == kNoGroupLeader) leader = counters->counters_.back().fd.get();
    }
  }
  return counters;
}

// A signal that came after the tracer has let go of the thread would reach the app.
ThreadCounters::~ThreadCounters() {
  for (const Counter& counter : counters_) EndOverflowSignals(counter.fd);
}

bool ThreadCounters::Add(const EventSpec& event, int leader, const Arming& arming) {
  Counter counter;
  counter.metric = event.metric.id;
  counter.is_leader = leader == kNoGroupLeader;
  counter.period = event.metric.period * arming.stretch;
  counter.head_start = static_cast<uint64_t>(arming.head_start * static_cast<double>(counter.period));

  perf::Attr attr = OverflowAttr(event, counter.period - counter.head_start);
  if (!counter.is_leader) attr.flags &= ~uint64_t{perf::kDisabled};
  counter.fd = OpenPerfEvent(attr, arming.tid, kAnyCpu, leader);
  if (!counter.fd) return false;

  if (event.metric.IsSampled()) {
    if (!SignalOnOverflow(counter.fd, arming.tid, arming.signal)) return false;
    if (ring_event_ < 0) {
      ring_event_ = counter.fd.get();
      ring_ = PerfRing::Map(ring_event_, PageBytes());
      if (!ring_) return false;
    } else if (!RedirectRecords(counter.fd, ring_event_)) {
      return false;
    }
    counter.id = ReadEventCounts(counter.fd.get()).id;
  }
  counters_.push_back(std::move(counter));
  return true;
}

void ThreadCounters::Enable() const {
  for (const Counter& counter : counters_) {
    if (counter.is_leader) EnableEvent(counter.fd);
  }
}

void ThreadCounters::Disable() const {
  for (const Counter& counter : counters_) {
    if (counter.is_leader) DisableEvent(counter.fd);
  }
}

void ThreadCounters::TakeWeights(std::minstd_rand& random, std::vector<MetricWeight>& weights) {
  if (!ring_) return;
  const std::vector<uint64_t> overflowed_ids = TakeOverflows(*ring_);
  for (Counter& counter : counters_) {
    if (std::count(overflowed_ids.begin(), overflowed_ids.end(), counter.id) == 0) continue;
    const uint64_t count = ReadEventCounts(counter.fd.get()).value;
    if (count <= counter.weighed_count) continue;

    weights.push_back({counter.metric, counter.head_start + count - counter.weighed_count});
    counter.weighed_count = count;
    counter.head_start = 0;
    ChangePeriod(counter.fd, VariedPeriod(counter.period, random));
  }
}

void ThreadCounters::AddCountsTo(CountsByMetric& counts) const {
  for (const Counter& counter : counters_)
    AddEventCounts(ReadEventCounts(counter.fd.get()), counts[counter.metric]);
}

}  // namespace xprof
