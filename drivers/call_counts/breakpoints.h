// Hardware breakpoints that count how often an instruction runs, and what they cost on this CPU.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "target/base/posix.h"
#include "target/base/problem.h"

namespace xprof {

enum class BreakpointStart : uint8_t {
  kNow,
  kAtExec,  // The thread's next exec.
};

// Breakpoints on one instruction, in several threads and in all that those start.
class BreakpointSet {
 public:
  // A thread that has ended is no problem.
  Problem Add(uint64_t address, pid_t tid, BreakpointStart start);

  bool empty() const { return events_.empty(); }
  size_t size() const { return events_.size(); }
  uint64_t ReadHitCount() const;
  void Clear() { events_.clear(); }

 private:
  std::vector<UniqueFd> events_;
};

struct BreakpointCost {
  uint64_t hit_ns = 0;
  // On AMD EPYC, a loop in a breakpoint's cache line runs at a third of its speed, however long it lasts.
  bool slows_what_follows = false;
};

// Tries one on the calling thread, for a millisecond or two. The cost is zero if the kernel refuses.
BreakpointCost MeasureBreakpointCost();

}  // namespace xprof
