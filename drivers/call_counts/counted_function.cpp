#include "drivers/call_counts/counted_function.h"

#include <algorithm>

namespace xprof {

std::vector<CountedFunction*> HottestFunctions(CountedFunctions& functions, uint64_t total_weight) {
  const uint64_t one_percent = total_weight / 100;
  std::vector<CountedFunction*> hottest;
  for (auto& entry : functions) {
    const uint64_t weight = entry.second.tally.weight();
    if (weight > 0 && weight >= one_percent) hottest.push_back(&entry.second);
  }

  std::sort(hottest.begin(), hottest.end(), [](const CountedFunction* a, const CountedFunction* b) {
    return a->tally.weight() > b->tally.weight();
  });
  if (hottest.size() > kMostCountedFunctions) hottest.resize(kMostCountedFunctions);
  return hottest;
}

std::vector<CountedFunction*> ChooseFunctionsToWatch(CountedFunctions& functions, uint64_t total_weight) {
  std::vector<CountedFunction*> chosen;
  for (CountedFunction* function : HottestFunctions(functions, total_weight)) {
    if (!function->is_given_up) chosen.push_back(function);
  }

  std::stable_sort(chosen.begin(), chosen.end(), [](const CountedFunction* a, const CountedFunction* b) {
    return a->tally.interval_count() < b->tally.interval_count();
  });
  if (chosen.size() > kBreakpointCount) chosen.resize(kBreakpointCount);
  return chosen;
}

}  // namespace xprof
