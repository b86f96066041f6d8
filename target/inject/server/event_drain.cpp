#include "target/inject/server/event_drain.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string>
#include <utility>

namespace xprof {
namespace {

// A process that has become another user's cannot be signalled, and is still there.
bool IsStillThere(pid_t pid) { return kill(pid, /*sig=*/0) == 0 || errno == EPERM; }

}  // namespace

void EventDrain::RingUnmapper::operator()(TraceRing* ring) const { munmap(ring, sizeof *ring); }

UniqueFd EventDrain::AddRing(pid_t pid, uint32_t index, uint64_t now_ns) {
  if (index >= kMaxRingsOfProcess) return {};
  if (index == 0) CloseRings(pid, now_ns);  // A process that asks for it again has run exec.
  if (rings_[pid].count(index) != 0) return {};

  UniqueFd file = AnonymousFile();
  if (ftruncate(file.get(), sizeof(TraceRing)) != 0) return {};
  void* memory =
      mmap(/*addr=*/nullptr, sizeof(TraceRing), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), /*offset=*/0);
  if (memory == MAP_FAILED) return {};

  rings_[pid][index].memory.reset(static_cast<TraceRing*>(memory));
  return file;
}

void EventDrain::Drain(uint64_t now_ns) {
  if (now_ns < next_drain_ns_) return;
  next_drain_ns_ = now_ns + kShortestDrainIntervalNs;

  std::vector<pid_t> ended;
  for (auto& entry : rings_) {
    const pid_t pid = entry.first;
    if (!IsStillThere(pid)) {
      ended.push_back(pid);
      continue;
    }
    for (auto& indexed : entry.second) {
      SharedRing& ring = indexed.second;
      Hold(pid, ring.reader.Take(*ring.memory), now_ns);
    }
  }
  for (const pid_t pid : ended) CloseRings(pid, now_ns);

  while (!held_.empty() && held_.front().taken_ns + kHoldNs < now_ns) RecordOldest();
}

void EventDrain::Finish() {
  while (!rings_.empty()) CloseRings(rings_.begin()->first, next_drain_ns_);
  while (!held_.empty()) RecordOldest();
  WarnOfGaps();
}

void EventDrain::Hold(pid_t pid, std::vector<TraceEvent> events, uint64_t now_ns) {
  if (!events.empty()) held_.push_back({now_ns, pid, std::move(events)});
}

void EventDrain::RecordOldest() {
  const HeldEvents& oldest = held_.front();
  for (const TraceEvent& event : oldest.events) sites_.Record(oldest.pid, event);
  held_.pop_front();
}

void EventDrain::CloseRings(pid_t pid, uint64_t now_ns) {
  sites_.ForgetMappingsOf(pid);
  const auto found = rings_.find(pid);
  if (found == rings_.end()) return;

  // One thread may count a command in its ring, and another take it off in its own. The sum comes out right.
  for (auto& indexed : found->second) {
    TraceRing& ring = *indexed.second.memory;
    Hold(pid, indexed.second.reader.TakeRest(ring), now_ns);
    unfinished_count_ += ring.unfinished;
    unrecorded_count_ += ring.unrecorded;
  }
  rings_.erase(found);
}

void EventDrain::WarnOfGaps() {
  const auto warn_of = [this](uint64_t count, const std::string& what) {
    if (count > 0) notes_.OnNote(Severity::kWarning, std::to_string(count) + " " + what);
  };

  warn_of(unfinished_count_, "device commands had not finished when their process ended, and are left out.");
  warn_of(sites_.untimed_count(),
          "device commands ran, but their runtime gave no timestamps for them. They are counted, and their "
          "time is unavailable.");
  warn_of(
      unrecorded_count_,
      "traced calls or tasks are left out. Their process could not reach the agent, for lack of a descriptor "
      "or after a change of user or network namespace, or they were nested over " +
          std::to_string(kMaxIttNesting) + " deep.");
}

}  // namespace xprof
