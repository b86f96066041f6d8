// Hardware breakpoints that count how often an instruction runs, and what they cost on this CPU.
#pragma once

#include <cstdint>

#include "drivers/perf_event/perf_event.h"

namespace xprof {

// Invalid, with errno set, when the kernel refuses. `flags` are those of a perf event.
UniqueFd OpenBreakpoint(uint64_t address, pid_t tid, uint64_t flags);

struct BreakpointCost {
  uint64_t hit_ns = 0;
  // On AMD EPYC, the loop that follows a hit was seen to run at a third of its speed, however long it lasts.
  bool slows_what_follows = false;
};

// Tries one on the calling thread, for a millisecond or two.
BreakpointCost MeasureBreakpointCost();

}  // namespace xprof
