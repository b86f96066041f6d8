// The rules of advice. Each gives its findings of at least `least_ns`, whose text still lacks the rule's
// name.
#pragma once

#include <cstdint>
#include <vector>

#include "host/advice/advice.h"

namespace xprof {

// activities.cpp: time outside the program's own code.
std::vector<Finding> FindOpenMpWaiting(const TimeUse& use, uint64_t least_ns);
std::vector<Finding> FindTimeInMpi(const TimeUse& use, uint64_t least_ns);
std::vector<Finding> FindTimeInLocks(const TimeUse& use, uint64_t least_ns);
std::vector<Finding> FindAllocation(const TimeUse& use, uint64_t least_ns);
std::vector<Finding> FindPageFaults(const TimeUse& use, uint64_t least_ns);
std::vector<Finding> FindSystemCalls(const TimeUse& use, uint64_t least_ns);
std::vector<Finding> FindUnexplainedKernelTime(const TimeUse& use, uint64_t least_ns);
std::vector<Finding> FindCostlyLibraryCalls(const TimeUse& use, uint64_t least_ns);

// idle_time.cpp: time in which cores did nothing for the program.
std::vector<Finding> FindTimeNotRunning(const TimeUse& use, uint64_t least_ns);
std::vector<Finding> FindIdleCores(const TimeUse& use, uint64_t least_ns);

// functions.cpp and loops.cpp: the program's own code.
std::vector<Finding> FindUnoptimizedCode(const TimeUse& use, uint64_t least_ns);
std::vector<Finding> FindHotHelpers(const TimeUse& use, uint64_t least_ns);
std::vector<Finding> FindScalarLoops(const TimeUse& use, uint64_t least_ns);
std::vector<Finding> FindNarrowVectors(const TimeUse& use, uint64_t least_ns);

}  // namespace xprof
