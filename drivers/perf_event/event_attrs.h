// What the perf driver asks of the kernel for each of its events. No system calls.
#pragma once

#include <cstdint>

#include "drivers/perf_event/perf_features.h"
#include "drivers/perf_event/ring_plan.h"
#include "drivers/perf_event/sampled_event.h"
#include "drivers/perf_format/perf_abi.h"
#include "drivers/source/driver.h"

namespace xprof {

// Only the leader of a group is opened disabled. Before Linux 3.3 an exec enables no other.
enum class EventStart : uint8_t {
  kAtExec,     // The kernel enables it when the app's process executes the app.
  kOnRequest,  // The agent does.
  kWithLeader,
};

class EventAttrs {
 public:
  // `request` must outlive this.
  EventAttrs(PerfFeatures features, const RingPlan& plan, const SamplingRequest& request);

  // All samples of a run have this one layout, since they share their rings.
  uint64_t sample_type() const { return sample_type_; }

  // The event that samples nothing, and brings the records of tasks and mappings.
  perf::Attr ForTaskRecords(EventStart start) const;
  perf::Attr ForEvent(const SampledEvent& event, const EventCode& code, EventStart start) const;

 private:
  perf::Attr CommonAttr(EventStart start) const;
  void AskForSamples(perf::Attr& attr) const;

  const PerfFeatures features_;
  const RingPlan plan_;
  const SamplingRequest& request_;
  uint64_t sample_type_;
};

}  // namespace xprof
