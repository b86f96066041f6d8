#include "drivers/deep_stacks/deep_stacks.h"

#include <sys/ptrace.h>

#include <csignal>
#include <utility>

#include "drivers/perf_event/pmus.h"

namespace xprof {
namespace {

// Each has a thread of the agent, and a descriptor for each event.
constexpr size_t kMostDeepThreads = 512;
// Threads are forgotten at their end, so this is reached only if those records were lost.
constexpr size_t kMostThreadsRemembered = 10000;

std::vector<DeepStackContext::Event> UserEventsOf(const EventSet& events) {
  std::vector<DeepStackContext::Event> found;
  for (const SampledEvent& event : events.events()) {
    const bool lasts =
        event.phase == SampledEvent::Phase::kAlways || event.phase == SampledEvent::Phase::kAfterFast;
    if (!lasts || event.spec.metric.period == 0 || !event.spec.user) continue;
    for (const EventCode& code : event.spec.codes) {
      perf::Attr attr;
      attr.flags = perf::kDisabled | perf::kExcludeKernel | perf::kExcludeHypervisor;
      attr.read_format = kEventCountsFormat;
      Encode(event.spec, code, attr);
      found.push_back({event.spec.metric.id, attr});
    }
  }
  return found;
}

}  // namespace

DeepStacks::DeepStacks(const EventSet& events, uint64_t copy_bytes, uint64_t limit_bytes, SampleSink& sink,
                       std::function<void()> await_mappings)
    : context_(sink) {
  context_.events = UserEventsOf(events);
  context_.copy_bytes = copy_bytes;
  context_.limit_bytes = limit_bytes;
  context_.await_mappings = std::move(await_mappings);
  context_.wake_main = [this] {
    needs_tending_ = true;
    kill(getpid(), SIGCHLD);
  };
}

void DeepStacks::Deliver(RawSample& sample) {
  sample.keep = RawSample::Keep::kAlways;
  sample.shallow_bytes = context_.copy_bytes;
  // A stop in the kernel would disturb the system call, so those samples keep the stacks that they have.
  const bool is_in_user_code = sample.registers != nullptr && sample.kernel_chain.empty();
  std::shared_ptr<DeepThread> thread = sample.registers != nullptr ? Find(sample.task.tid) : nullptr;
  if (thread && !is_in_user_code && thread->IsOwnKernelWork(sample)) {
    const std::lock_guard<std::mutex> lock(mutex_);
    own_weights_[sample.metric] += sample.weight;
    return;
  }
  if (thread && is_in_user_code) {
    const StopCover cover = thread->TakeUserSample(sample);
    if (cover == StopCover::kAllStacks) return;
    if (cover == StopCover::kDeepStacks) sample.keep = RawSample::Keep::kIfShallow;
  }
  if (context_.sink.OnSample(sample) != StackEnd::kCopyExhausted || !is_in_user_code) return;
  // The kernel's copy also ends at a page that was never touched, as in a large frame.
  const bool has_gap = !sample.IsDeep();
  if (has_gap && !HasLastingGap(sample)) return;
  if (!thread) thread = Adopt(sample.task);
  if (thread && has_gap) thread->CoverAllStacks();
}

// The loader has such frames for a moment, which must not cost an ordinary thread its sampling rate.
bool DeepStacks::HasLastingGap(const RawSample& sample) {
  constexpr uint64_t kLastingNs = 50 * kMillisecond;
  if (first_gaps_ns_.size() >= kMostThreadsRemembered) first_gaps_ns_.clear();
  const uint64_t first_ns = first_gaps_ns_.emplace(sample.task.tid, sample.time_ns).first->second;
  return sample.time_ns >= first_ns + kLastingNs;
}

std::shared_ptr<DeepThread> DeepStacks::Find(uint32_t tid) {
  const std::lock_guard<std::mutex> lock(mutex_);
  const auto found = threads_.find(tid);
  return found != threads_.end() ? found->second : nullptr;
}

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
  first_gaps_ns_.erase(tid);
  const std::lock_guard<std::mutex> lock(mutex_);
  refused_tids_.erase(tid);
  const auto found = threads_.find(tid);
  if (found != threads_.end()) found->second->tracer().Close();
}

void DeepStacks::Tend() {
  if (!needs_tending_.exchange(false)) return;
  std::unique_lock<std::mutex> lock(mutex_);
  const auto threads = threads_;
  lock.unlock();
  for (const auto& entry : threads) {
    DeepThread& thread = *entry.second;
    if (thread.tracer().Tend()) continue;
    lock.lock();
    if (refused_tids_.size() >= kMostThreadsRemembered) refused_tids_.clear();
    if (thread.was_refused() && !thread.tracer().is_closed()) refused_tids_.insert(entry.first);
    threads_.erase(entry.first);
    lock.unlock();
  }
}

void DeepStacks::OnChildStatus(pid_t tid, int status) {
  const auto id = static_cast<uint32_t>(tid);
  const std::lock_guard<std::mutex> lock(mutex_);
  if (status >> 16 != PTRACE_EVENT_EXEC) {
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
  std::map<uint32_t, std::shared_ptr<DeepThread>> threads;  // They end outside the lock.
  const std::lock_guard<std::mutex> lock(mutex_);
  is_finished_ = true;
  threads.swap(threads_);
}

uint64_t DeepStacks::OwnWeight(uint32_t metric) {
  const std::lock_guard<std::mutex> lock(mutex_);
  return own_weights_[metric];
}

}  // namespace xprof
