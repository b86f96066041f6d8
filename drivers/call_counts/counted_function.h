// A function whose calls may be counted, and the choice among such functions.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "drivers/call_counts/breakpoints.h"
#include "drivers/call_counts/call_tally.h"
#include "target/link/messages.h"
#include "target/system/task_id.h"
#include "target/unwind/code_map.h"

namespace xprof {

struct CountedFunction {
  FunctionEntry entry;
  Frame frame{};  // Of its entry. The count is recorded on this.
  TaskId task;    // The last one that was found to have the function. All zero if none was.
  CallTally tally;
  BreakpointSet breakpoints;  // Empty unless it is being watched.
  bool is_given_up = false;   // It gets no count.
};

// By image and file offset. Before any image is known, by zero and the run-time address.
using CountedFunctions = std::map<std::pair<uint64_t, uint64_t>, CountedFunction>;

// Those that are worth counting, the hottest first. `total_weight` is that of all samples of the run.
std::vector<CountedFunction*> HottestFunctions(CountedFunctions& functions, uint64_t total_weight);

// As many of those as there are breakpoints, such that each gets its fair share of the run.
std::vector<CountedFunction*> ChooseFunctionsToWatch(CountedFunctions& functions, uint64_t total_weight);

}  // namespace xprof
