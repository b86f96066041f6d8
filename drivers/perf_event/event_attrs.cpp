#include "drivers/perf_event/event_attrs.h"

#include <utility>

#include "drivers/perf_event/clock_events.h"
#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_event/pmus.h"
#include "drivers/perf_format/sample_parser.h"
#include "target/arch/arch.h"

namespace xprof {

EventAttrs::EventAttrs(PerfFeatures features, const RingPlan& plan, const SamplingRequest& request)
    : features_(std::move(features)), plan_(plan), request_(request), sample_type_(kCommonSampleFields) {
  if (request.stacks) sample_type_ |= perf::kSampleCallchain;
  if (request.stacks && features_.stack_copies)
    sample_type_ |= perf::kSampleRegsUser | perf::kSampleStackUser;
}

perf::Attr EventAttrs::CommonAttr(EventStart start) const {
  perf::Attr attr;
  attr.sample_type = kCommonSampleFields;
  attr.read_format = kEventCountsFormat;
  if (features_.lost_counts) attr.read_format |= perf::kReadLost;

  attr.flags = perf::kInherit | perf::kSampleIdAll | perf::kWatermark;
  if (start != EventStart::kWithLeader) attr.flags |= perf::kDisabled;
  if (start == EventStart::kAtExec) attr.flags |= perf::kEnableOnExec;
  if (!features_.kernel_samples) attr.flags |= perf::kUserCodeOnly;
  if (features_.monotonic_clock) {
    attr.flags |= perf::kUseClockId;
    attr.clock_id = CLOCK_MONOTONIC;
  }
  return attr;
}

perf::Attr EventAttrs::ForTaskRecords(EventStart start) const {
  perf::Attr attr = CommonAttr(start);
  attr.type = perf::kTypeSoftware;
  attr.config = features_.dummy_event ? perf::kDummy : perf::kCpuClock;  // Without a period it only counts.
  attr.flags |= perf::kMmap | perf::kComm | perf::kTask;
  if (features_.mmap2) attr.flags |= perf::kMmap2 | perf::kCommExec;
  attr.wakeup = 1;  // Every record wakes the agent, so that it opens a file before that can be replaced.
  return attr;
}

perf::Attr EventAttrs::ForEvent(const SampledEvent& event, const EventCode& code, EventStart start) const {
  // Waits need their records through a pause, since one may begin in it and end after.
  const bool is_off_at_first = request_.starts_paused && !request_.measures_waits;
  if (is_off_at_first && start == EventStart::kAtExec) start = EventStart::kOnRequest;
  perf::Attr attr = CommonAttr(start);
  EncodeEvent(event.spec, code, attr);
  FitPeriodToTimer(plan_.timer_resolution_ns, attr);

  if (event.IsCpuTime()) {
    if (request_.measures_waits) attr.flags |= perf::kSwitchRecords;
    if (request_.reach == SamplingRequest::Reach::kSystem) attr.flags |= perf::kExcludeIdle;
  }
  if (event.spec.metric.IsSampled()) AskForSamples(attr);
  return attr;
}

void EventAttrs::AskForSamples(perf::Attr& attr) const {
  attr.sample_type = sample_type_;
  // The agent is woken when a quarter of the ring is full, which leaves it the rest to get a CPU.
  attr.wakeup = static_cast<uint32_t>(plan_.sample_ring_bytes / 4);
  if ((sample_type_ & perf::kSampleStackUser) == 0) return;

  attr.flags |= perf::kExcludeCallchainUser;
  // Newer kernels want this said, or they ask for the right to see kernel addresses.
  if (!features_.kernel_samples) attr.flags |= perf::kExcludeCallchainKernel;
  attr.sample_regs_user = NativeArch().perf_registers.sampled_mask;
  attr.sample_stack_user = plan_.stack_copy_bytes;
}

}  // namespace xprof
