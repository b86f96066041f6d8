// The part of EventSet that changes the groups on the counters, where that is not left to the kernel.
#include <utility>

#include "drivers/perf_event/event_set.h"

namespace xprof {

// Each CPU is one turn ahead of the one before, so that on many CPUs every group is counted at every moment.
bool EventSet::IsInTurn(size_t event, const Cpu& cpu) const {
  const size_t turn = events_[event].turn;
  if (!has_own_turns() || turn == kEveryTurn) return true;
  return turn == (turn_ + static_cast<size_t>(cpu.number)) % turn_count_;
}

void EventSet::BeginTurn(size_t turn) {
  const std::lock_guard<std::mutex> lock(mutex_);
  const size_t turn_before = std::exchange(turn_, turn);
  for (Cpu& cpu : cpus_) ChangeTurn(cpu, turn_before);
  for (Cpu& cpu : added_cpus_) ChangeTurn(cpu, turn_before);
}

void EventSet::ChangeTurn(Cpu& cpu, size_t turn_before) {
  const size_t ended_turn = (turn_before + static_cast<size_t>(cpu.number)) % turn_count_;
  for (size_t event = 0; event < events_.size(); ++event) {
    if (cpu.slots[event].is_leader && events_[event].turn == ended_turn) DisableEvent(cpu.slots[event].fd);
  }

  if (plan_.turn_taking == TurnTaking::kByReopening) {
    CloseGroups(cpu);
    // After a refusal this CPU misses the turn, which shows in the time that the groups have run.
    if (!OpenMissingEvents(first_tid_, cpu, EventStart::kOnRequest)) return;
  }

  for (size_t event = 0; event < events_.size(); ++event) {
    const bool begins = events_[event].turn != kEveryTurn && IsInTurn(event, cpu);
    if (begins && cpu.slots[event].is_leader) EnableEvent(cpu.slots[event].fd);
  }
}

// The members go first, since each would count on its own once its leader was gone.
void EventSet::CloseGroups(Cpu& cpu) {
  for (size_t event = events_.size(); event-- > 0;) {
    Slot& slot = cpu.slots[event];
    if (events_[event].turn == kEveryTurn || !slot.fd) continue;
    const EventCounts counts = ReadEventCounts(slot.fd.get());
    AddEventCounts(counts, slot.earlier);
    ids_.Retire(counts.id);
    slot.fd.Reset();
  }
}

}  // namespace xprof
