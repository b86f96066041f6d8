// The part of ThreadEvents that opens and closes the threads' events, and shares out the descriptors.
#include <algorithm>
#include <cerrno>
#include <string>
#include <utility>
#include <vector>

#include "drivers/perf_event/turns.h"
#include "drivers/thread_events/thread_events.h"

namespace xprof {

Arming ThreadEvents::ArmingOf(const Thread& thread) {
  // A very short first period could overflow many times before the thread has stopped.
  constexpr double kLargestHeadStart = 0.97;

  Arming arming;
  arming.tid = static_cast<pid_t>(thread.task.tid);
  arming.signal = thread.signal;
  arming.stretch = budget_.stretch();
  if (is_crowded_ || budget_.largest_stretch() > 1) {
    arming.head_start = std::min(std::uniform_real_distribution<double>()(random_), kLargestHeadStart);
  }
  return arming;
}

void ThreadEvents::OpenSamplers(Thread& thread) {
  for (SoftwareSampler& sampler : thread.samplers) {
    if (sampler.Open(ArmingOf(thread)) || errno == ESRCH) continue;
    const std::string text = "Some threads have no samples, because the kernel refused their events (" +
                             ErrnoText(errno) +
                             "). Raise 'ulimit -l' on the target, or pass -knob driver=perf.";
    notes_.OnNote(Severity::kWarning, text);
  }
}

// The kernel gives the groups their turns in the order in which they were opened.
std::vector<EventGroup> ThreadEvents::GroupsOf(const Thread& thread) const {
  const size_t open_turn_count = is_crowded_ ? 1 : groups_by_turn_.size();
  std::vector<EventGroup> groups;
  for (size_t place = 0; place < open_turn_count; ++place) {
    const size_t turn = (thread.turn + place) % groups_by_turn_.size();
    groups.insert(groups.end(), groups_by_turn_[turn].begin(), groups_by_turn_[turn].end());
  }
  return groups;
}

// The old counters count until the new ones are ready, so that next to nothing goes uncounted.
void ThreadEvents::OpenCounters(Thread& thread) {
  if (plan_.hardware_groups.empty()) return;
  std::unique_ptr<ThreadCounters> counters = ThreadCounters::Open(GroupsOf(thread), ArmingOf(thread));
  if (!counters) {
    // The thread will be tried again at the next turn, and the time that it misses is made up for by scaling.
    const bool has_ended = errno == ESRCH;
    CloseCounters(thread);
    if (!has_ended) is_crowded_ = true;
    return;
  }

  if (thread.counters) thread.counters->Disable();
  counters->Enable();
  CloseCounters(thread);
  thread.counters = std::move(counters);
  ++holder_count_;
}

void ThreadEvents::CloseCounters(Thread& thread) {
  if (!thread.counters) return;
  thread.counters->AddCountsTo(closed_counts_);
  thread.counters.reset();
  --holder_count_;
}

void ThreadEvents::Reopen(Thread& thread) {
  OpenSamplers(thread);
  if (!thread.counters) return;

  // The kernel begins its round anew, which would favour the same groups each time.
  if (!is_crowded_) ++thread.turn;
  OpenCounters(thread);
}

void ThreadEvents::BecomeCrowded() {
  if (is_crowded_) return;
  is_crowded_ = true;
  if (groups_by_turn_.size() > 1) BeginNextTurn();
}

size_t ThreadEvents::MostHolders() const {
  return std::max<size_t>(plan_.descriptor_budget / std::max<size_t>(largest_turn_event_count_, 1), 1);
}

void ThreadEvents::BeginNextTurn() {
  const uint64_t start_ns = NowNs();
  std::vector<Thread*> queue;
  queue.reserve(threads_.size());
  for (auto& entry : threads_) queue.push_back(&entry.second);
  const auto has_waited = [this](const Thread* thread) { return thread->task.tid > last_holder_tid_; };
  std::rotate(queue.begin(), std::find_if(queue.begin(), queue.end(), has_waited), queue.end());

  const size_t next_holder_count = std::min(queue.size(), MostHolders());
  for (size_t place = next_holder_count; place < queue.size(); ++place) CloseCounters(*queue[place]);
  for (size_t place = 0; place < next_holder_count; ++place) {
    ++queue[place]->turn;
    OpenCounters(*queue[place]);
    last_holder_tid_ = queue[place]->task.tid;
  }

  // No stop is served during a change, which holds up the groups that overflow often more than the others. So
  // it is the time on the wall that must stay a small part of a turn.
  const uint64_t begun_ns = NowNs();
  turn_.Begin(begun_ns, TurnLengthNs(begun_ns - start_ns));
}

}  // namespace xprof
