#include "drivers/deep_stacks/deep_stacks.h"

#include <sys/ptrace.h>

#include <algorithm>
#include <string>
#include <utility>

#include "drivers/perf_event/pmus.h"
#include "drivers/source/wake_main_thread.h"
#include "drivers/tracee/ptrace_constants.h"

namespace xprof {
namespace {

// Each deep thread has a thread of the agent, and a descriptor for each event.
constexpr size_t kMostDeepThreads = 512;
// Threads are forgotten at their end, so this is reached only if those records were lost.
constexpr size_t kMostThreadsRemembered = 10000;

// The events that are sampled in user code for the whole run.
std::vector<DeepEvent> UserEventsOf(const EventSet& events) {
  std::vector<DeepEvent> found;
  for (const SampledEvent& event : events.events()) {
    if (!event.OwnsMetric() || !event.spec.metric.IsSampled() || !event.spec.user) continue;
    for (const EventCode& code : event.spec.codes) {
      perf::Attr attr;
      attr.flags = perf::kDisabled | perf::kUserCodeOnly;
      attr.read_format = kEventCountsFormat;
      EncodeEvent(event.spec, code, attr);
      found.push_back({event.spec.metric.id, attr});
    }
  }
  return found;
}

}  // namespace

DeepStacks::DeepStacks(const EventSet& events, uint64_t copy_bytes, uint64_t limit_bytes, SampleSink& sink,
                       std::function<void()> await_mappings)
    : DeepStacks(UserEventsOf(events), copy_bytes, limit_bytes, sink, std::move(await_mappings)) {}

DeepStacks::DeepStacks(std::vector<DeepEvent> events, uint64_t copy_bytes, uint64_t limit_bytes,
                       SampleSink& sink, std::function<void()> await_mappings)
    : context_(sink) {
  context_.events = std::move(events);
  context_.copy_bytes = copy_bytes;
  context_.limit_bytes = limit_bytes;
  context_.await_mappings = std::move(await_mappings);
  context_.wake_main = [this] {
    needs_tending_ = true;
    WakeMainThread();
  };
}

void DeepStacks::Deliver(StackSample& sample) {
  sample.depth_filter = DepthFilter::kAny;
  sample.shallow_bytes = context_.copy_bytes;
  if (sample.stack.registers == nullptr) {
    context_.sink.OnStackSample(sample);
  } else if (sample.stack.kernel_chain.empty()) {
    DeliverUserSample(sample);
  } else {
    DeliverKernelSample(sample);
  }
}

// A stop in the kernel would disturb the system call, so these samples keep the stacks that they have.
void DeepStacks::DeliverKernelSample(const StackSample& sample) {
  const std::shared_ptr<DeepThread> thread = Find(sample.task.tid);
  if (thread && thread->IsOwnKernelWork(sample)) {
    const std::lock_guard<std::mutex> lock(mutex_);
    own_weights_[sample.metric] += sample.weight;
    return;
  }
  context_.sink.OnStackSample(sample);
}

void DeepStacks::DeliverUserSample(StackSample& sample) {
  std::shared_ptr<DeepThread> thread = Find(sample.task.tid);
  const StopCover cover = thread ? thread->TakeUserSample(sample) : StopCover::kNothing;
  if (cover == StopCover::kAllStacks) return;
  if (cover == StopCover::kDeepStacks) sample.depth_filter = DepthFilter::kOnlyShallow;

  const SampleOutcome outcome = context_.sink.OnStackSample(sample);
  if (!outcome.EndsWith(StackEnd::kCopyExhausted)) return;

  // The kernel's copy also ends early at a gap: a page that was never touched, as in a large frame. Then even
  // shallow stacks are cut, and stops must give them all.
  const bool has_gap = !sample.IsDeep();
  if (has_gap && !HasLastingGap(sample)) return;
  if (!thread && !HasLostAPeriod(sample)) return;
  if (!thread) thread = Adopt(sample.task);
  if (thread && has_gap) thread->CoverAllStacks();
}

// The dynamic loader has such frames for a moment, which must not cost an ordinary thread its sampling rate.
bool DeepStacks::HasLastingGap(const StackSample& sample) {
  constexpr uint64_t kLastingNs = 50 * kMillisecond;
  // Between two samples that lie further apart, the thread may have waited for a CPU or run other code.
  constexpr uint64_t kLongestStepNs = 10 * kMillisecond;
  if (gap_times_.size() >= kMostThreadsRemembered) gap_times_.clear();

  GapTime& time = gap_times_.emplace(sample.task.tid, GapTime{sample.time_ns}).first->second;
  if (sample.time_ns > time.last_sample_ns) {
    time.total_ns += std::min(sample.time_ns - time.last_sample_ns, kLongestStepNs);
    time.last_sample_ns = sample.time_ns;
  }
  return time.total_ns >= kLastingNs;
}

// A program's first moments are sampled faster, and there a library that is deep for a moment is often seen.
// But once a thread has had an event of its own, the kernel can no longer swap its events with those of its
// siblings, and each of its context switches costs more for the rest of the run.
bool DeepStacks::HasLostAPeriod(const StackSample& sample) {
  const auto is_of_sample = [&sample](const DeepEvent& event) { return event.metric == sample.metric; };
  const auto event = std::find_if(context_.events.begin(), context_.events.end(), is_of_sample);
  if (event == context_.events.end() || sample.weight >= event->attr.period) return true;

  if (cut_weights_.size() >= kMostThreadsRemembered) cut_weights_.clear();
  uint64_t& cut_weight = cut_weights_[sample.task.tid];
  cut_weight += sample.weight;
  return cut_weight >= event->attr.period;
}

std::shared_ptr<DeepThread> DeepStacks::Find(uint32_t tid) {
  const std::lock_guard<std::mutex> lock(mutex_);
  const auto found = threads_.find(tid);
  return found != threads_.end() ? found->second : nullptr;
}

// Null if the thread is not to be stopped.
std::shared_ptr<DeepThread> DeepStacks::Adopt(TaskId task) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (is_finished_ || context_.events.empty() || refused_tids_.count(task.tid) != 0) return nullptr;
  if (threads_.size() >= kMostDeepThreads) {
    const std::string text = "Some deep stacks are cut, because over " + std::to_string(kMostDeepThreads) +
                             " threads had them at once.";
    context_.sink.OnTopicalNote({Severity::kNote, text, NoteTopic::kCallers});
    return nullptr;
  }

  auto thread = std::make_shared<DeepThread>(task, context_);
  threads_[task.tid] = thread;
  context_.wake_main();
  return thread;
}

void DeepStacks::Forget(uint32_t tid) {
  gap_times_.erase(tid);
  cut_weights_.erase(tid);
  const std::lock_guard<std::mutex> lock(mutex_);
  refused_tids_.erase(tid);
  const auto found = threads_.find(tid);
  if (found != threads_.end()) found->second->tracer().Close();
}

void DeepStacks::Tend() {
  const bool needs_tending = needs_tending_.exchange(false);
  if (!needs_tending) return;

  // Tending a tracer may wait for it, and the delivering thread must not wait meanwhile. So it works on a
  // copy.
  std::unique_lock<std::mutex> lock(mutex_);
  const auto threads = threads_;
  lock.unlock();
  for (const auto& entry : threads) {
    const bool goes_on = entry.second->tracer().Tend();
    if (!goes_on) Remove(entry.first, *entry.second);
  }
}

// A thread that was not refused may be adopted again. So may a new thread with the id of one that has ended.
void DeepStacks::Remove(uint32_t tid, DeepThread& thread) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (refused_tids_.size() >= kMostThreadsRemembered) refused_tids_.clear();
  if (thread.was_refused() && !thread.tracer().is_closed()) refused_tids_.insert(tid);
  threads_.erase(tid);
}

void DeepStacks::OnChildStatus(pid_t tid, int status) {
  const auto id = static_cast<uint32_t>(tid);
  const std::lock_guard<std::mutex> lock(mutex_);
  if (PtraceEventOfStatus(status) != PTRACE_EVENT_EXEC) {
    const auto found = threads_.find(id);
    if (found != threads_.end()) found->second->tracer().OnTraceeStatus();
    return;
  }

  // Whichever thread called exec has taken over the leader's id.
  for (const auto& entry : threads_) {
    if (entry.second->task().pid == id) entry.second->tracer().OnTraceeStatus();
  }
}

void DeepStacks::Finish() {
  // Declared first, so that they end outside the lock.
  std::map<uint32_t, std::shared_ptr<DeepThread>> threads;
  const std::lock_guard<std::mutex> lock(mutex_);
  is_finished_ = true;
  threads.swap(threads_);
}

uint64_t DeepStacks::OwnWeight(uint32_t metric) {
  const std::lock_guard<std::mutex> lock(mutex_);
  return own_weights_[metric];
}

}  // namespace xprof
