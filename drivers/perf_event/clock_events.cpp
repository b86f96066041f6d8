#include "drivers/perf_event/clock_events.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "target/base/posix.h"

namespace xprof {

// The kernel itself is asked, since the vDSO of some versions answers one nanosecond whatever the truth.
uint64_t ReadTimerResolutionNs() {
  timespec resolution{};
  if (syscall(SYS_clock_getres, CLOCK_MONOTONIC, &resolution) != 0) return 0;
  return static_cast<uint64_t>(resolution.tv_nsec);
}

EventSpec ClockEventSpec(uint64_t interval_ns) {
  EventCode code;
  code.type = perf::kTypeSoftware;
  code.config = perf::kCpuClock;

  EventSpec event;
  event.metric = MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric, interval_ns);
  event.codes = {code};
  return event;
}

bool CountsNanoseconds(uint32_t type, uint64_t config) {
  return type == perf::kTypeSoftware && (config == perf::kCpuClock || config == perf::kTaskClock);
}

EventSpec WithTruePeriod(EventSpec event, uint64_t timer_resolution_ns) {
  const bool has_timer =
      !event.codes.empty() && CountsNanoseconds(event.codes[0].type, event.codes[0].config);
  if (has_timer && event.metric.IsSampled()) {
    event.metric.period = std::max(event.metric.period, timer_resolution_ns);
  }
  return event;
}

// A thread that runs in short bursts would use up a whole period, and then wait as long again for a tick to
// fall into a burst. With a much shorter period, every tick that finds it running gives a sample.
void FitPeriodToTimer(uint64_t timer_resolution_ns, perf::Attr& attr) {
  constexpr uint64_t kPartsOfTick = 100;
  if (!CountsNanoseconds(attr.type, attr.config) || attr.period != timer_resolution_ns) return;
  attr.period = (timer_resolution_ns + kPartsOfTick - 1) / kPartsOfTick;
}

std::string ExplainCoarseTimer(uint64_t timer_resolution_ns) {
  const uint64_t milliseconds = (timer_resolution_ns + kMillisecond / 2) / kMillisecond;
  return "CPU time cannot be sampled faster than the kernel ticks, which is every " +
         std::to_string(milliseconds) + " ms here, since it runs without high-resolution timers.";
}

}  // namespace xprof
