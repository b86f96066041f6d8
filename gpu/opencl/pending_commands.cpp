#include "gpu/opencl/pending_commands.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "gpu/common/opencl_info.h"
#include "gpu/opencl/layer.h"
#include "target/inject/client/forks.h"

namespace xprof::tracer {
namespace {

// A runtime may call the app back under a lock of its own, for which the thread that is reading waits. So the
// lock for reading is waited for only briefly. What is then left unread is read at the next occasion.
constexpr uint64_t kReadingLockTimeoutNs = 200 * kMillisecond;

uint64_t ProfilingTimeNs(cl_event event, cl_profiling_info name) {
  return QueryValue<cl_ulong>(next_layer.clGetEventProfilingInfo, event, name);
}

// Returns false if the runtime gives no times that make sense.
bool ReadDeviceTimes(PendingCommand& command) {
  // A runtime without a timer gives zeros, or counts 0, 1, 2, 3 through a command's stages, as Mesa 22 does.
  constexpr uint64_t kLeastRealTimeNs = 1000;
  const uint64_t end_ns = ProfilingTimeNs(command.event, CL_PROFILING_COMMAND_END);
  if (end_ns < kLeastRealTimeNs) return false;
  const uint64_t start_ns = ProfilingTimeNs(command.event, CL_PROFILING_COMMAND_START);
  if (start_ns == 0 || start_ns > end_ns) return false;

  const uint64_t queued_ns = ProfilingTimeNs(command.event, CL_PROFILING_COMMAND_QUEUED);
  command.trace.device_start_ns = command.queue->clock.HostTimeOfStart(command.trace, queued_ns, start_ns);
  command.trace.device_duration_ns = end_ns - start_ns;
  return true;
}

// Returns false, and does nothing, while the command is still to finish.
bool PublishIfFinished(PendingCommand& command) {
  // Only a command that is complete has times, so there is mostly no need to ask for its status.
  bool is_untimed = false;
  if (!ReadDeviceTimes(command)) {
    // The status counts down to CL_COMPLETE. A negative one means that the command has failed.
    const auto status =
        QueryValue<cl_int>(next_layer.clGetEventInfo, command.event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (status > CL_COMPLETE) return false;
    is_untimed = status == CL_COMPLETE && !ReadDeviceTimes(command);
  }

  next_layer.clReleaseEvent(command.event);
  if (is_untimed) {
    PublishUntimed(command.trace);
  } else {
    Publish(command.trace);
  }
  CountUnfinished(-1);
  return true;
}

// The commands are those of one queue, oldest first.
void PublishFinished(std::deque<PendingCommand>& commands) {
  while (!commands.empty() && PublishIfFinished(commands.front())) commands.pop_front();
  if (commands.empty() || commands.front().queue->is_in_order) return;

  const auto end_of_unfinished = std::remove_if(commands.begin() + 1, commands.end(), PublishIfFinished);
  commands.erase(end_of_unfinished, commands.end());
}

}  // namespace

void PendingCommands::Add(PendingCommand command) {
  CountUnfinished(1);
  const BoundedLock lock(arrivals_mutex_);
  if (!lock.is_held()) {
    TurnOffForLackOfLock();
    return;
  }
  arrivals_.push_back(std::move(command));
}

void PendingCommands::ReadFinished() {
  const BoundedLock lock(reading_mutex_, kReadingLockTimeoutNs);
  if (lock.is_held()) ReadFinishedWithLock();
}

void PendingCommands::ReadForTheLastTime() {
  const BoundedLock lock(reading_mutex_);
  if (!lock.is_held()) return;
  ReadFinishedWithLock();
  by_queue_number_.clear();
}

cl_int PendingCommands::GetReferenceCount(cl_event event, size_t room, void* value, size_t* size) {
  // The lock is held over the runtime's answer, so that no other thread releases our reference meanwhile.
  const BoundedLock lock(reading_mutex_, kReadingLockTimeoutNs);
  cl_uint own_references = 0;
  if (lock.is_held()) {
    RunEvenIfOff([this] { ReadFinishedWithLock(); });
    own_references = CountOwnReferences(event);
  }

  const cl_int status = next_layer.clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, room, value, size);
  if (status == CL_SUCCESS && value != nullptr) *static_cast<cl_uint*>(value) -= own_references;
  return status;
}

void PendingCommands::ReadFinishedWithLock() {
  auto entry = by_queue_number_.begin();
  while (entry != by_queue_number_.end()) {
    std::deque<PendingCommand>& commands = entry->second;
    PublishFinished(commands);
    entry = commands.empty() ? by_queue_number_.erase(entry) : std::next(entry);
  }
  ReadArrivals();
}

void PendingCommands::ReadArrivals() {
  {
    const BoundedLock lock(arrivals_mutex_);
    if (lock.is_held()) taken_.swap(arrivals_);
  }

  for (PendingCommand& command : taken_) {
    const uint64_t queue_number = command.queue->description.number;
    const bool waits_for_older = command.queue->is_in_order && by_queue_number_.count(queue_number) != 0;
    if (!waits_for_older && PublishIfFinished(command)) continue;
    by_queue_number_[queue_number].push_back(std::move(command));
  }
  taken_.clear();
}

cl_uint PendingCommands::CountOwnReferences(cl_event event) const {
  cl_uint count = 0;
  for (const auto& [queue_number, commands] : by_queue_number_) {
    for (const PendingCommand& command : commands) {
      if (command.event == event) ++count;
    }
  }
  return count;
}

void ReadFinishedCommands() { PerProcess<PendingCommands>().ReadFinished(); }

}  // namespace xprof::tracer
