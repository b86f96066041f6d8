// Divides one thread's time between its two sources of samples, so that none is counted twice. No system
// calls.
//
// A stop stands for some amount of the thread's user time. That much of the samples that follow in the rings
// is then covered: their deep stacks are dropped, since the stop has given its own. Where a stop fails to
// come, the cover runs out and the rings' samples stay, cut and marked. A stop that comes late also stands
// for the time that it is overdue, unless the rings' samples have begun to count that time.
#pragma once

#include <cstdint>
#include <deque>
#include <map>

namespace xprof {

// The user registers that every sample shows while the kernel works on one stop.
struct StopPlace {
  uint64_t pc = 0;
  uint64_t sp = 0;
};

// Which stacks the stops give for the time of a sample in a ring.
enum class StopCover : uint8_t {
  kNothing,     // The ring's sample counts, whatever its stack.
  kDeepStacks,  // It counts only if its stack is shallow.
  kAllStacks,   // It does not count.
};

// Its owner guards it with a lock, since stops and samples come from two threads.
class StopLedger {
 public:
  struct Stop {
    uint64_t attempt_ns = 0;  // When the attempt that led to it began.
    uint64_t time_ns = 0;
    StopPlace place;
    uint32_t metric = 0;
    uint64_t weight = 0;
    StopCover cover = StopCover::kDeepStacks;
  };

  // The periods that passed without a stop, since the tracer last looked at its alarm.
  struct Overdue {
    uint64_t since_ns = 0;
    uint64_t weight = 0;
  };

  // Call this before the thread goes on. Returns the weight that the stop's sample must have.
  uint64_t AddStop(const Stop& stop, Overdue overdue);

  // These two take the rings' samples, in time order.
  StopCover TakeUserSample(uint64_t time_ns, uint32_t metric, uint64_t weight);
  // Whether the kernel was stopping the thread or letting it go, which is xprof's work and not the app's.
  bool IsOwnKernelWork(uint64_t time_ns, StopPlace place);

 private:
  struct Account {
    int64_t credit = 0;  // The weight that stops have stood for, less that of the samples they have covered.
    uint64_t last_uncovered_ns = 0;  // The time of the latest sample that no stop covered.
  };

  void PassStopsUntil(uint64_t time_ns);

  std::deque<Stop> ahead_;                // The stops that are later than every sample of the rings so far.
  Stop latest_;                           // The last of the others.
  bool may_be_in_latest_ = false;         // True until a sample shows the thread elsewhere.
  std::map<uint32_t, Account> accounts_;  // By metric.
};

}  // namespace xprof
