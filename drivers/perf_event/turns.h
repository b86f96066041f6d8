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

// The changes between the agent's own turns take a tenth of the time at most.
uint64_t TurnLengthNs(uint64_t change_ns);

// Chooses the turn with which a thread begins, which is the only one that a short thread gets. Counting up
// would not do: if every third thread is the one that works, two thirds of nine turns would never be had.
// These choices are spread evenly over the turns, and every second, third or tenth of them is nearly so.
class FirstTurns {
 public:
  size_t ChooseNext(size_t turn_count);

 private:
  double place_in_round_ = 0;  // From zero to under one.
};

// Keeps the turns of one round equally long. The first round is quick, so that even a short run has every
// group. A turn runs over while the agent is held up, and then the others catch up.
class TurnClock {
 public:
  explicit TurnClock(size_t turn_count) : time_had_ns_(turn_count) {}

  // Zero before the first turn.
  uint64_t end_ns() const { return end_ns_; }
  // `change_ns` is the CPU time that beginning it has taken. Time on the wall would also hold waits for a
  // CPU.
  void OnTurnBegun(uint64_t now_ns, uint64_t change_ns);
  // Ends the present turn, and returns the one that has had the least time. The first turn is number zero.
  size_t ChooseNextTurn(uint64_t now_ns);

 private:
  std::vector<uint64_t> time_had_ns_;  // By turn.
  size_t turn_ = 0;
  uint64_t turn_start_ns_ = 0;
  size_t turns_in_round_ = 0;
  uint64_t changes_in_round_ns_ = 0;
  uint64_t length_ns_ = TurnLengthNs(/*change_ns=*/0);
  uint64_t end_ns_ = 0;
};

// Whether the kernel gives a task's groups fair turns when it has many other events, such as those of other
// CPUs. Before Linux 4.17 all are in one list, which moves by one place at each tick, and the first groups of
// the present CPU keep the counters while the others go by. Finding that out takes some ticks of CPU time.
bool KernelGivesFairTurns(const std::vector<EventGroup>& groups);

}  // namespace xprof
