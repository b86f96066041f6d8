#include "drivers/perf/process_attacher.h"

#include <utility>

#include "drivers/perf/running_tasks.h"
#include "drivers/perf_event/ring_plan.h"
#include "target/system/proc_files.h"

namespace xprof {

ProcessAttacher::ProcessAttacher(const Parts& parts, uint64_t clock_offset_ns)
    : parts_(parts),
      clock_offset_ns_(clock_offset_ns),
      descriptor_limit_(ReadMachineLimits().descriptor_limit),
      descriptors_at_start_(ListDirectory("/proc/self/fd").size()) {}

bool ProcessAttacher::Update(const std::vector<uint32_t>& pids) {
  // All activity is noted first, so that no busy family makes room for another.
  std::vector<uint32_t> without_events;
  for (const uint32_t pid : pids) {
    if (!families_.NoteActivity(pid, PerfClockNow())) without_events.push_back(pid);
  }

  Close(families_.TakeEnded());
  for (const uint32_t pid : without_events) {
    const ProcessView::Visibility visibility = view_.VisibilityOf(LiveThreadOf(static_cast<pid_t>(pid)));
    if (visibility == ProcessView::Visibility::kGone) continue;
    const bool is_hidden = visibility == ProcessView::Visibility::kHidden;
    parts_.offers.SetRefusal(pid, is_hidden ? ExplainHiddenProcess() : Attach(pid));
  }
  return std::exchange(has_changed_events_, false);
}

Problem ProcessAttacher::Attach(uint32_t pid) {
  EventSet& events = parts_.events;
  const auto process = static_cast<pid_t>(pid);
  if (!MakeRoomFor(ListThreads(process).size())) {
    return {"each thread that runs already takes file descriptors for every CPU, and there are too few",
            "raise 'ulimit -Hn' on the target, or run 'sudo sysctl kernel.perf_event_paranoid=0' there"};
  }

  OriginRange origins;
  origins.first = events.added_thread_count() + 1;
  Problem problem = AddThreadsOfProcess(process, /*opened_tid=*/0, events);
  origins.last = events.added_thread_count();
  if (origins.last < origins.first) return problem;
  if (problem.failed()) {
    Close({origins});
    return problem;
  }

  const uint64_t time = PerfClockNow();
  const TaskId watched{pid, static_cast<uint32_t>(LiveThreadOf(process))};
  families_.Add(watched, origins, time);
  has_changed_events_ = true;
  parts_.queue.AddResumed(pid, time);
  events.EnableTaskRecords();
  parts_.event_switch.EnableNewEvents();

  // A thread that has ended by now may have done so without a record.
  if (HasEnded(watched)) families_.Remove(pid);
  return {};
}

// An idle family gives way, and is attached to again when it next runs.
bool ProcessAttacher::MakeRoomFor(size_t thread_count) {
  // The agent needs descriptors for the binaries too. On a card with hundreds of CPUs, one family is all that
  // fits, and that is worth more than those.
  constexpr uint64_t kLeastSpareCount = 16;
  constexpr uint64_t kSpareParts = 4;
  constexpr uint64_t kLeastIdleNs = 250 * kMillisecond;

  const EventSet& events = parts_.events;
  const uint64_t needed_count = descriptors_at_start_ + thread_count * events.DescriptorsOfOneThread();
  if (needed_count + kLeastSpareCount > descriptor_limit_) return false;

  const uint64_t usable_count = descriptor_limit_ - descriptor_limit_ / kSpareParts;
  while (!families_.empty() && needed_count + events.AddedDescriptorCount() > usable_count) {
    const std::vector<OriginRange> idle = families_.TakeOneIdleSince(PerfClockNow() - kLeastIdleNs);
    if (idle.empty()) return false;
    Close(idle);
  }
  return true;
}

void ProcessAttacher::Close(const std::vector<OriginRange>& families) {
  for (const OriginRange& origins : families) {
    parts_.events.CloseAdded(origins.first, origins.last);
    has_changed_events_ = true;
  }
}

}  // namespace xprof
