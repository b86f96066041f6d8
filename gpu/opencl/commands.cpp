#include "gpu/opencl/commands.h"

#include <algorithm>
#include <deque>
#include <map>

#include "target/inject/client/forks.h"

namespace xprof {
namespace {

struct Pending {
  cl_event event;
  TraceEvent trace;
  std::shared_ptr<Queue> queue;
};

// A forked child starts with none, since the commands are its parent's.
struct Watchlist {
  // Enqueueing takes only this lock, and never calls the runtime under it.
  CheckedMutex arrivals_mutex;
  std::vector<Pending> arrivals;
  // A runtime may call the app back under a lock of its own, so this one is waited for only briefly.
  CheckedMutex sweep_mutex;
  std::vector<Pending> taken;
  std::map<uint64_t, std::deque<Pending>> by_queue;
};

BoundedLock LockSweep() { return BoundedLock(PerProcess<Watchlist>().sweep_mutex, 200 * kMillisecond); }

// Every runtime has its own clock, but a command is queued during the call that enqueues it.
uint64_t ToHostTime(Pending& pending, uint64_t queued, uint64_t time) {
  int64_t& offset = pending.queue->clock_offset_ns;
  offset = std::clamp(offset, static_cast<int64_t>(pending.trace.call_start_ns - queued),
                      static_cast<int64_t>(pending.trace.call_end_ns - queued));
  return std::max(time, queued) + static_cast<uint64_t>(offset);
}

// False while the command is still to finish.
bool SettleCommand(Pending& pending) {
  const auto status = Info<cl_int>(next.clGetEventInfo, pending.event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  if (status > CL_COMPLETE) return false;
  const auto time = [&](cl_profiling_info name) {
    return Info<cl_ulong>(next.clGetEventProfilingInfo, pending.event, name);
  };
  const cl_ulong end = status == CL_COMPLETE ? time(CL_PROFILING_COMMAND_END) : 0;
  const cl_ulong start = end != 0 ? time(CL_PROFILING_COMMAND_START) : 0;
  if (start != 0 && start <= end) {
    pending.trace.start_ns = ToHostTime(pending, time(CL_PROFILING_COMMAND_QUEUED), start);
    pending.trace.duration_ns = end - start;
  } else if (status == CL_COMPLETE) {
    CountLost();
  }
  next.clReleaseEvent(pending.event);
  Publish(pending.trace);
  CountUnfinished(-1);
  return true;
}

void SweepLocked() {
  Watchlist& list = PerProcess<Watchlist>();
  {
    const BoundedLock lock(list.arrivals_mutex);
    if (lock) list.taken.swap(list.arrivals);
  }
  for (Pending& pending : list.taken) list.by_queue[pending.queue->serial].push_back(std::move(pending));
  list.taken.clear();
  for (auto entry = list.by_queue.begin(); entry != list.by_queue.end();) {
    std::deque<Pending>& waiting = entry->second;
    while (!waiting.empty() && SettleCommand(waiting.front())) waiting.pop_front();
    if (!waiting.empty() && !waiting.front().queue->is_in_order)
      waiting.erase(std::remove_if(waiting.begin() + 1, waiting.end(), SettleCommand), waiting.end());
    entry = waiting.empty() ? list.by_queue.erase(entry) : std::next(entry);
  }
}

// This lets go of the events that we hold, so it goes on when tracing is off.
void Sweep() {
  if (const auto lock = LockSweep()) SweepLocked();
}

cl_int Finish(cl_command_queue queue) {
  const cl_int status = TimeCall("clFinish", kSynchronization, [&] { return next.clFinish(queue); });
  EvenIfOff(Sweep);
  return status;
}

cl_int WaitForEvents(cl_uint count, const cl_event* events) {
  const cl_int status =
      TimeCall("clWaitForEvents", kSynchronization, [&] { return next.clWaitForEvents(count, events); });
  EvenIfOff(Sweep);
  return status;
}

// The events that we hold keep their queue alive.
cl_int ReleaseQueue(cl_command_queue queue) {
  EvenIfOff(Sweep);
  const cl_int status = next.clReleaseCommandQueue(queue);
  EvenIfOff(Sweep);
  return status;
}

cl_int GetReferenceCount(cl_event event, size_t room, void* value, size_t* size) {
  const auto lock = LockSweep();
  cl_uint ours = 0;
  if (lock) {
    EvenIfOff(SweepLocked);
    for (const auto& entry : PerProcess<Watchlist>().by_queue) {
      for (const Pending& pending : entry.second) ours += pending.event == event ? 1 : 0;
    }
  }
  const cl_int status = next.clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, room, value, size);
  if (status == CL_SUCCESS && value != nullptr) *static_cast<cl_uint*>(value) -= ours;
  return status;
}

cl_int GetEventInfo(cl_event event, cl_event_info name, size_t room, void* value, size_t* size) {
  if (name == CL_EVENT_REFERENCE_COUNT) return GetReferenceCount(event, room, value, size);
  const cl_int status = next.clGetEventInfo(event, name, room, value, size);
  const bool tells_of_end = status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS &&
                            value != nullptr && *static_cast<cl_int*>(value) <= CL_COMPLETE;
  if (tells_of_end) EvenIfOff(Sweep);
  return status;
}

}  // namespace

Command::Command(cl_command_queue queue, cl_event* event) : apps_event_(event) {
  Guarded([&] { queue_ = FindQueue(queue); });
}

void Command::Describe(SiteKey key, uint64_t bytes, const std::function<void(SiteRequest&)>& describe) {
  key.queue = queue_->serial;
  trace_ = BeginEvent(key, [&](SiteRequest& site) {
    site.api = kOpenCl;
    site.labels = QueueLabels(*queue_);
    describe(site);
  });
  trace_.bytes = bytes;
}

cl_event* Command::Start() {
  trace_.call_start_ns = NowNs();
  return apps_event_ != nullptr || trace_.site == 0 ? apps_event_ : &own_event_;
}

void Command::Finish(bool was_enqueued, bool has_blocked) {
  trace_.call_end_ns = NowNs();
  if (trace_.site == 0) return;
  EvenIfOff([&] {
    if (!was_enqueued) return Publish(trace_);
    if (apps_event_ != nullptr) next.clRetainEvent(own_event_ = *apps_event_);
    CountUnfinished(1);
    Watchlist& list = PerProcess<Watchlist>();
    {
      const BoundedLock lock(list.arrivals_mutex);
      lock.ThrowUnlessHeld();
      list.arrivals.push_back({own_event_, trace_, std::move(queue_)});
    }
    KeepPolling(Sweep);
    if (has_blocked) Sweep();
  });
}

void HookWaits(cl_icd_dispatch& layer) {
  layer.clFinish = Finish;
  layer.clWaitForEvents = WaitForEvents;
  layer.clReleaseCommandQueue = ReleaseQueue;
  layer.clGetEventInfo = GetEventInfo;
}

}  // namespace xprof
