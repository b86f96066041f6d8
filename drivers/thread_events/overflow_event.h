// What all events that stop a thread at their overflow have in common.
//
// They count user code only, since a signal that is sent inside a system call could cut that short. And each
// needs a ring, since Linux 2.6.38 sends the signal only when it wakes a ring's reader.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <random>
#include <vector>

#include "drivers/perf_event/perf_ring.h"
#include "drivers/perf_format/perf_abi.h"
#include "target/link/messages.h"

namespace xprof {

// How the events of one thread are opened.
struct Arming {
  pid_t tid = 0;
  int signal = 0;
  uint64_t stretch = 1;  // It multiplies every period; see StopBudget.
  // What an event has counted since its last overflow has no sample, and is lost when it is closed. A first
  // period of random length that weighs as much as a whole one makes up for that, on average. This is the
  // part of it that counts as gone already, from zero to below one.
  double head_start = 0;
};

// What a stop stands for.
struct MetricWeight {
  uint32_t metric = 0;
  uint64_t weight = 0;
};

// From half of the period to one and a half. A fixed period that is close to a multiple of a loop's length
// would hit the same part of that loop many times in a row.
inline uint64_t VariedPeriod(uint64_t period, std::minstd_rand& random) {
  const uint64_t spread = period / 2;
  return std::uniform_int_distribution<uint64_t>(period - spread, period + spread)(random);
}

// It is disabled, and its samples hold only its id.
perf::Attr OverflowAttr(const EventSpec& event, uint64_t period);

// Empties the ring, and gives the event's id for each overflow.
std::vector<uint64_t> TakeOverflows(PerfRing& ring);

}  // namespace xprof
