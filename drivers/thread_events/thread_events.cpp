#include "drivers/thread_events/thread_events.h"

#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <string>
#include <utility>

#include "drivers/perf_event/turns.h"
#include "drivers/tracee/sample_signal.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

constexpr uint64_t kReviewGapNs = 50 * kMillisecond;

// Then the signal has waited for that, and the thread is no longer where its event overflowed.
bool HasJustUnblockedSignals(const TraceeRegisters& registers) {
  return registers.IsLeavingSystemCall() && registers.system_call().number == SYS_rt_sigprocmask;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-random-generator-seed): the same sequence serves every run.
ThreadEvents::ThreadEvents(Plan plan, NoteSink& notes) : plan_(std::move(plan)), notes_(notes) {
  const Turns turns = TurnsOf(plan_.hardware_groups);
  all_event_count_ = turns.EventCountOfAll();
  largest_turn_event_count_ = turns.EventCountOfLargest();
  groups_by_turn_.resize(turns.count());
  for (size_t group = 0; group < plan_.hardware_groups.size(); ++group) {
    groups_by_turn_[turns.of_group[group]].push_back(plan_.hardware_groups[group]);
  }
}

void ThreadEvents::OnThreadBegins(TaskId task) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (is_finished_ || threads_.count(task.tid) != 0) return;
  const bool has_room = (threads_.size() + 1) * all_event_count_ <= plan_.descriptor_budget;
  if (!has_room) BecomeCrowded();

  Thread& thread = threads_[task.tid];
  thread.task = task;
  thread.signal = plan_.signal;
  thread.turn = first_turns_.ChooseNext(groups_by_turn_.size());
  for (const EventSpec& event : plan_.software_events)
    thread.samplers.emplace_back(event, plan_.timer_resolution_ns);
  OpenSamplers(thread);
  if (holder_count_ < MostHolders()) OpenCounters(thread);
}

void ThreadEvents::OnThreadEnds(TaskId task) {
  const std::lock_guard<std::mutex> lock(mutex_);
  const auto found = threads_.find(task.tid);
  if (found == threads_.end()) return;
  CloseCounters(found->second);
  threads_.erase(found);
}

bool ThreadEvents::OwnsSignal(TaskId /*task*/, const siginfo_t& info) const {
  return (info.si_signo == plan_.signal || info.si_signo == SIGSTOP) && info.si_code == POLL_IN;
}

void ThreadEvents::TakeSamples(TaskId task, const TraceeRegisters& registers, StopSampler& sampler) {
  const uint64_t start_ns = NowNs();
  std::vector<MetricWeight> weights;
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto found = threads_.find(task.tid);
    if (found == threads_.end()) return;
    Thread& thread = found->second;
    thread.awaits_tracer = false;
    // Only the C library itself blocks kSampleSignal, and only for a moment.
    if (thread.signal != kSampleSignal && thread.signal != SIGSTOP && HasJustUnblockedSignals(registers)) {
      UseUnblockableSignal(thread);
    }
    for (SoftwareSampler& software : thread.samplers) software.TakeWeight(weights);
    if (thread.counters) thread.counters->TakeWeights(random_, weights);
  }
  if (weights.empty()) return;

  const std::vector<std::string> stat = registers.access().ReadStat(task);
  for (const MetricWeight& weight : weights)
    sampler.Take(task, stat, registers, weight.weight, weight.metric);
  budget_.OnStop(NowNs() - start_ns);
}

uint64_t ThreadEvents::Tick(uint64_t now_ns) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (now_ns >= last_review_ns_ + kReviewGapNs) Review(now_ns);
  const uint64_t review_due_ns = last_review_ns_ + kReviewGapNs;

  const bool has_turns = is_crowded_ && (groups_by_turn_.size() > 1 || holder_count_ < threads_.size());
  if (!has_turns) return review_due_ns;
  if (now_ns >= turn_.end_ns()) BeginNextTurn();
  return std::min(review_due_ns, turn_.end_ns());
}

void ThreadEvents::Review(uint64_t now_ns) {
  const bool has_new_stretch = budget_.Review(now_ns - last_review_ns_, threads_.size());
  size_t waiting_count = 0;
  for (auto& entry : threads_) {
    Thread& thread = entry.second;
    const auto has_overflowed = [](const SoftwareSampler& sampler) { return sampler.HasOverflowed(); };
    const bool owes_stop = (thread.counters && thread.counters->HasOverflowed()) ||
                           std::any_of(thread.samplers.begin(), thread.samplers.end(), has_overflowed);
    const uint64_t blocked =
        owes_stop ? SignalSetOf(ReadSmallFile(TaskPath(thread.task, "status")), "SigBlk") : 0;
    if (owes_stop) thread.awaits_tracer = true;
    if (thread.counters && thread.awaits_tracer) ++waiting_count;

    if ((blocked & SignalBit(thread.signal)) != 0) {
      UseUnblockableSignal(thread);
    } else if (has_new_stretch) {
      Reopen(thread);
    }
  }
  last_review_ns_ = NowNs();
  turn_.OnQueueSeen(last_review_ns_, waiting_count, holder_count_);
}

// SIGSTOP is not the first choice, since sending it discards a SIGCONT that waits.
void ThreadEvents::UseUnblockableSignal(Thread& thread) {
  thread.signal = SIGSTOP;
  Reopen(thread);
}

void ThreadEvents::Finish() {
  const std::lock_guard<std::mutex> lock(mutex_);
  is_finished_ = true;
  for (auto& entry : threads_) CloseCounters(entry.second);
  threads_.clear();

  if (budget_.largest_stretch() == 1) return;
  const std::string text =
      "The threads overflowed faster than they could be stopped, so their periods were made up to " +
      std::to_string(budget_.largest_stretch()) + " times longer. The samples weigh as much more.";
  notes_.OnTopicalNote({Severity::kNote, text, NoteTopic::kRun});
}

CountsByMetric ThreadEvents::HardwareCounts(uint64_t run_time_ns) const {
  const std::lock_guard<std::mutex> lock(mutex_);
  CountsByMetric counts = closed_counts_;
  for (const auto& entry : threads_) {
    if (entry.second.counters) entry.second.counters->AddCountsTo(counts);
  }
  if (!is_crowded_) return counts;

  for (const EventGroup& group : plan_.hardware_groups) {
    for (const EventSpec& event : group.events) {
      EventCounts& of_event = counts[event.metric.id];
      of_event.enabled_ns = std::max(run_time_ns, of_event.running_ns);
    }
  }
  return counts;
}

}  // namespace xprof
