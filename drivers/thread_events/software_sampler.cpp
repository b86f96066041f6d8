#include "drivers/thread_events/software_sampler.h"

#include "drivers/perf_event/clock_events.h"
#include "drivers/perf_event/perf_event.h"

namespace xprof {

// Even the first period is a multiple of the event's own, which may be the shortest that its timer has.
bool SoftwareSampler::Open(const Arming& arming) {
  arming_ = arming;
  const auto periods_gone = static_cast<uint64_t>(arming.head_start * static_cast<double>(arming.stretch));
  return OpenWithPeriod(event_.metric.period * (arming.stretch - periods_gone));
}

bool SoftwareSampler::OpenWithPeriod(uint64_t period) {
  ring_.reset();
  open_period_ = period;
  perf::Attr attr = OverflowAttr(event_, period);
  FitPeriodToTimer(timer_resolution_ns_, attr);

  const UniqueFd event = OpenPerfEvent(attr, arming_.tid, kAnyCpu);
  if (!event || !SignalOnOverflow(event, arming_.tid, arming_.signal)) return false;
  ring_ = PerfRing::Map(event.get(), PageBytes());
  if (!ring_) return false;
  EnableEvent(event);
  return true;
}

void SoftwareSampler::TakeWeight(std::vector<MetricWeight>& weights) {
  const size_t overflow_count = ring_ ? TakeOverflows(*ring_).size() : 0;
  if (overflow_count == 0) return;

  const uint64_t period = event_.metric.period * arming_.stretch;
  weights.push_back({event_.metric.id, period + (overflow_count - 1) * open_period_});
  if (open_period_ != period) OpenWithPeriod(period);
}

}  // namespace xprof
