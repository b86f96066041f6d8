// Groups of events take turns when they outnumber the counters. The host has numbered those turns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "target/link/messages.h"

namespace xprof {

// The turn of a group that needs no counter.
constexpr size_t kEveryTurn = SIZE_MAX;

struct Turns {
  std::vector<size_t> of_group;      // Numbered from zero without gaps, or kEveryTurn.
  std::vector<size_t> event_counts;  // By turn.

  size_t count() const { return event_counts.size(); }
  size_t EventCountOfAll() const;
  size_t EventCountOfLargest() const;
};

bool NeedsCounter(const EventSpec& event);
Turns TurnsOf(const std::vector<EventGroup>& groups);

// How long a turn lasts that the agent has taken `change_ns` of CPU time to begin. Time on the wall would
// make the turns long and uneven whenever the agent has to wait for a CPU.
uint64_t TurnLengthNs(uint64_t change_ns);

// Whether the kernel gives a task's groups fair turns when it has many other events, such as those of other
// CPUs. Before Linux 4.17 all are in one list, which moves by one place at each tick, and the first groups of
// the present CPU keep the counters while the others go by. Finding that out takes some ticks of CPU time.
bool KernelGivesFairTurns(const std::vector<EventGroup>& groups);

}  // namespace xprof
