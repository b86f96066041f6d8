// Follows enqueued OpenCL commands to their end, and publishes their times.
//
// An event's callback would come too late for an app that exits right after clFinish. So events are read
// wherever the app learns that work is done, and from the polling thread.
#pragma once

#include <CL/cl_icd.h>

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "gpu/opencl/queues.h"
#include "gpu/sampling/gpu_meters.h"
#include "target/inject/abi/trace_ring.h"
#include "target/inject/client/waiting.h"

namespace xprof::tracer {

struct PendingCommand {
  cl_event event;  // We hold one reference to it.
  TraceEvent trace;
  std::shared_ptr<OpenClQueue> queue;
  std::shared_ptr<ModuleInUse> module;  // Null unless its GPU is sampled.
};

// Any thread may use it, through PerProcess(). A forked child starts with none: the commands are its
// parent's.
class PendingCommands {
 public:
  void Add(PendingCommand command);

  // Also releases our references to the events, so it must go on when tracing is off.
  void ReadFinished();

  // Before the loader unloads the runtimes. What has not finished by then is forgotten.
  void ReadForTheLastTime();

  // Answers CL_EVENT_REFERENCE_COUNT, less the reference that we hold.
  cl_int GetReferenceCount(cl_event event, size_t room, void* value, size_t* size);

 private:
  // These three need `reading_mutex_`.
  void ReadFinishedWithLock();
  void ReadArrivals();
  cl_uint CountOwnReferences(cl_event event) const;

  // An enqueue takes only this lock, and the runtime is never called under it.
  CheckedMutex arrivals_mutex_;
  std::vector<PendingCommand> arrivals_;

  // The runtime is called under this one. It guards the rest.
  CheckedMutex reading_mutex_;
  std::vector<PendingCommand> taken_;  // Empty between two reads, and kept only for its memory.
  std::map<uint64_t, std::deque<PendingCommand>> by_queue_number_;
};

// Calls ReadFinished() on this process's commands.
void ReadFinishedCommands();

}  // namespace xprof::tracer
