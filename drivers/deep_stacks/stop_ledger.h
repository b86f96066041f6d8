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

// Which stacks the stops give.
enum class StopCover : uint8_t { kNothing, kDeepStacks, kAllStacks };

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

  // Before the thread goes on. Returns the weight that the stop's sample must have.
  uint64_t AddStop(const Stop& stop, Overdue overdue);

  // These two take the rings' samples, in time order.
  StopCover TakeUserSample(uint64_t time_ns, uint32_t metric, uint64_t weight);
  // Whether the kernel was stopping the thread or letting it go, which is xprof's work and not the app's.
  bool IsOwnKernelWork(uint64_t time_ns, StopPlace place);

 private:
  struct Account {
    int64_t credit = 0;
    uint64_t last_uncovered_ns = 0;
  };

  void PassStopsUntil(uint64_t time_ns);

  std::deque<Stop> ahead_;  // Of the rings' samples.
  Stop latest_;
  bool may_be_in_latest_ = false;         // Until a sample shows the thread elsewhere.
  std::map<uint32_t, Account> accounts_;  // By metric.
};

}  // namespace xprof
