#include "drivers/thread_events/family_totals.h"

#include <algorithm>
#include <utility>

#include "drivers/perf_event/clock_events.h"
#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_event/pmus.h"

namespace xprof {

FamilyTotals::FamilyTotals(std::vector<EventSpec> events, bool counts_kernel)
    : events_(std::move(events)), counts_kernel_(counts_kernel) {
  const auto is_cpu_time = [](const EventSpec& event) { return event.metric.id == kCpuTimeMetric; };
  if (std::none_of(events_.begin(), events_.end(), is_cpu_time))
    events_.push_back(ClockEventSpec(/*interval_ns=*/0));
}

bool FamilyTotals::AddThread(pid_t tid, EventStart start) {
  std::vector<UniqueFd> opened;
  opened.reserve(events_.size());
  for (const EventSpec& event : events_) {
    perf::Attr attr;
    attr.read_format = kEventCountsFormat;
    attr.flags = perf::kDisabled | perf::kInherit;
    if (start == EventStart::kAtExec) attr.flags |= perf::kEnableOnExec;
    if (!counts_kernel_) attr.flags |= perf::kUserCodeOnly;
    EncodeEvent(event, event.codes.front(), attr);
    attr.period = 0;

    opened.push_back(OpenPerfEvent(attr, tid, kAnyCpu));
    if (!opened.back()) return false;
  }
  by_thread_[tid] = std::move(opened);
  return true;
}

void FamilyTotals::Enable() const {
  for (const auto& entry : by_thread_) std::for_each(entry.second.begin(), entry.second.end(), EnableEvent);
}

void FamilyTotals::OnThreadEnd(pid_t tid) const {
  const auto found = by_thread_.find(tid);
  if (found != by_thread_.end()) std::for_each(found->second.begin(), found->second.end(), EnableEvent);
}

size_t FamilyTotals::descriptor_count() const { return by_thread_.size() * events_.size(); }

EventCounts FamilyTotals::CountsOf(uint32_t metric) const {
  EventCounts sum;
  for (size_t index = 0; index < events_.size(); ++index) {
    if (events_[index].metric.id != metric) continue;
    for (const auto& entry : by_thread_) AddEventCounts(ReadEventCounts(entry.second[index].get()), sum);
  }
  sum.enabled_ns = sum.running_ns;  // These events are never multiplexed.
  return sum;
}

}  // namespace xprof
