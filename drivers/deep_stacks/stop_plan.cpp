#include "drivers/deep_stacks/stop_plan.h"

#include <algorithm>

#include "drivers/perf_event/clock_events.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

// The lead is drawn between one and two such parts of the rings' period.
constexpr uint64_t kPatientParts = 4;
constexpr uint64_t kPromptParts = 16;
// The kernel runs a clock event's timer no faster than every 10 microseconds.
constexpr uint64_t kShortestLeadNs = 20 * kMicrosecond;

// Polling then takes at most a quarter of a CPU.
constexpr uint64_t kLooksPerPoll = 4;
constexpr uint64_t kShortestPollNs = 400 * kMicrosecond;

// A thread that runs this long without an overflow is busy in the kernel, or has none of the event.
constexpr uint64_t kLeadsPerRunLimit = 4;
constexpr uint64_t kShortestRunLimitNs = 4 * kMillisecond;

}  // namespace

StopPlan PlanStop(const perf::Attr& event, StopManner manner, uint64_t look_ns, uint64_t random_number) {
  const bool is_patient = manner == StopManner::kPatient;
  StopPlan plan;
  plan.manner = manner;
  plan.poll_ns = std::max(kShortestPollNs, kLooksPerPoll * look_ns);
  plan.longest_run_ns = kShortestRunLimitNs;

  // After a random number of events, the stop is where events are frequent and not where they begin.
  const uint64_t part = event.period / (is_patient ? kPatientParts : kPromptParts) + 1;
  plan.lead = part + random_number % part;
  if (!CountsNanoseconds(event.type, event.config)) return plan;

  // Time passes evenly, so a prompt stop needs no random lead. But a timer that is much faster than the
  // machine would leave a thread in the kernel no time to get out.
  const uint64_t shortest_lead_ns = std::max(kShortestLeadNs, look_ns / 2);
  plan.lead = is_patient ? std::max(plan.lead, shortest_lead_ns) : shortest_lead_ns;
  plan.longest_run_ns = std::max(kShortestRunLimitNs, kLeadsPerRunLimit * plan.lead);
  return plan;
}

}  // namespace xprof
