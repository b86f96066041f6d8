#include "gpu/opencl/commands.h"

#include <utility>

#include "gpu/opencl/layer.h"
#include "gpu/opencl/pending_commands.h"
#include "target/inject/client/forks.h"
#include "target/inject/client/poller.h"

namespace xprof::tracer {

EnqueueOutcome OutcomeOf(cl_int status, bool blocks) {
  if (status != CL_SUCCESS) return EnqueueOutcome::kFailed;
  return blocks ? EnqueueOutcome::kFinished : EnqueueOutcome::kEnqueued;
}

TraceEvent BeginEventOn(const OpenClQueue& queue, SiteKey key, const DescribeSite& describe) {
  key.device = queue.device;
  key.queue_number = queue.description.number;
  return BeginEvent(key, [&](SiteRequest& site) {
    site.api = kOpenClApi;
    site.queue = queue.description;
    describe(site);
  });
}

TracedEnqueue::TracedEnqueue(cl_command_queue queue, cl_event* apps_event) : apps_event_(apps_event) {
  RunIfTracing([&] { queue_ = FindQueue(queue); });
}

void TracedEnqueue::Describe(SiteKey key, uint64_t bytes, const DescribeSite& describe) {
  trace_ = BeginEventOn(*queue_, key, describe);
  trace_.bytes = bytes;
}

cl_event* TracedEnqueue::Begin() {
  trace_.call_start_ns = NowNs();
  const bool needs_own_event = apps_event_ == nullptr && trace_.site != kNoSite;
  return needs_own_event ? &own_event_ : apps_event_;
}

void TracedEnqueue::End(EnqueueOutcome outcome) {
  trace_.call_end_ns = NowNs();
  if (trace_.site == kNoSite) return;

  // An event of our own must be released even if tracing has been turned off meanwhile.
  RunEvenIfOff([&] {
    if (outcome == EnqueueOutcome::kFailed) {
      Publish(trace_);
    } else {
      FollowCommand(outcome);
    }
  });
}

void TracedEnqueue::FollowCommand(EnqueueOutcome outcome) {
  if (apps_event_ != nullptr) {
    own_event_ = *apps_event_;
    next_layer.clRetainEvent(own_event_);
  }

  auto& pending = PerProcess<PendingCommands>();
  pending.Add({own_event_, trace_, std::move(queue_), std::move(module_)});
  KeepPolling(ReadFinishedCommands);
  if (outcome == EnqueueOutcome::kFinished) pending.ReadFinished();
}

}  // namespace xprof::tracer
