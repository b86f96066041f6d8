// The steps that every traced clEnqueue... call goes through.
#pragma once

#include <CL/cl_icd.h>

#include <cstdint>
#include <memory>
#include <utility>

#include "gpu/opencl/queues.h"
#include "gpu/sampling/gpu_meters.h"
#include "target/inject/client/sites.h"

namespace xprof::tracer {

enum class EnqueueOutcome : uint8_t {
  kFailed,    // There is no command, so only the call's own time is recorded.
  kEnqueued,  // The command finishes some time later.
  kFinished,  // The call has blocked until the command finished.
};

EnqueueOutcome OutcomeOf(cl_int status, bool blocks = false);

// BeginEvent(), for a command on that queue.
TraceEvent BeginEventOn(const OpenClQueue& queue, SiteKey key, const DescribeSite& describe);

// One such call. It lives on the stack of the app's thread.
class TracedEnqueue {
 public:
  // `apps_event` is where the app wants the command's event, or null.
  TracedEnqueue(cl_command_queue queue, cl_event* apps_event);

  // Null when the call is not traced.
  const OpenClQueue* queue() const { return queue_.get(); }

  // Finds the call's site. It needs a queue, and must run within RunIfTracing(). Without it the call is
  // passed on unchanged.
  void Describe(SiteKey key, uint64_t bytes, const DescribeSite& describe);

  // The module stays in use until the command has finished.
  void Keep(std::shared_ptr<ModuleInUse> module) { module_ = std::move(module); }

  // These two go around the runtime's call, which gets the result of the first as its event argument.
  cl_event* Begin();
  void End(EnqueueOutcome outcome);

 private:
  void FollowCommand(EnqueueOutcome outcome);

  std::shared_ptr<OpenClQueue> queue_;
  std::shared_ptr<ModuleInUse> module_;
  cl_event* apps_event_;
  cl_event own_event_ = nullptr;
  TraceEvent trace_;
};

}  // namespace xprof::tracer
