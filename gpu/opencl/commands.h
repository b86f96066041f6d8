// Follows enqueued commands to their end. Callbacks would come too late for an app that exits after clFinish,
// so events are read wherever the app learns of completion, and from the polling thread.
#pragma once

#include "gpu/opencl/queues.h"

namespace xprof {

class Command {
 public:
  // `event` is where the app wants the command's event, if anywhere.
  Command(cl_command_queue queue, cl_event* event);

  // Null when the command is not traced.
  const Queue* queue() const { return queue_.get(); }
  void Describe(SiteKey key, uint64_t bytes, const std::function<void(SiteRequest&)>& describe);

  // Call these two around the enqueue, which gets the result of the first as its event argument.
  cl_event* Start();
  void Finish(bool was_enqueued, bool has_blocked);

 private:
  std::shared_ptr<Queue> queue_;
  cl_event* apps_event_;
  cl_event own_event_ = nullptr;
  TraceEvent trace_;
};

}  // namespace xprof
