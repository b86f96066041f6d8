#include "host/pmu/generic_events.h"

#include <linux/perf_event.h>

#include <algorithm>

#include "host/base/values.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// Primes, so that a period does not fall into step with a loop.
constexpr uint64_t kCommonPeriod = 2000003;
constexpr uint64_t kRarePeriod = 100003;
constexpr uint64_t kFaultPeriod = 11;

constexpr uint64_t kClockPeriodNs = 1000000;
constexpr uint64_t kEveryOccurrence = 1;

constexpr uint32_t kHardware = PERF_TYPE_HARDWARE;
constexpr uint32_t kSoftware = PERF_TYPE_SOFTWARE;
constexpr uint32_t kCache = PERF_TYPE_HW_CACHE;

// As perf_event_open(2) gives it for PERF_TYPE_HW_CACHE.
constexpr uint64_t CacheConfig(uint64_t cache, uint64_t operation, uint64_t result) {
  return cache | (operation << 8) | (result << 16);
}

constexpr uint64_t Loads(uint64_t cache) {
  return CacheConfig(cache, PERF_COUNT_HW_CACHE_OP_READ, PERF_COUNT_HW_CACHE_RESULT_ACCESS);
}

constexpr uint64_t LoadMisses(uint64_t cache) {
  return CacheConfig(cache, PERF_COUNT_HW_CACHE_OP_READ, PERF_COUNT_HW_CACHE_RESULT_MISS);
}

constexpr uint64_t Stores(uint64_t cache) {
  return CacheConfig(cache, PERF_COUNT_HW_CACHE_OP_WRITE, PERF_COUNT_HW_CACHE_RESULT_ACCESS);
}

constexpr GenericEvent kGenericEvents[] = {
    {"cycles", kHardware, PERF_COUNT_HW_CPU_CYCLES, kCommonPeriod, "Core cycles"},
    {"instructions", kHardware, PERF_COUNT_HW_INSTRUCTIONS, kCommonPeriod, "Instructions retired"},
    {"cache-references", kHardware, PERF_COUNT_HW_CACHE_REFERENCES, kRarePeriod,
     "Cache accesses, on most CPUs of the last level"},
    {"cache-misses", kHardware, PERF_COUNT_HW_CACHE_MISSES, kRarePeriod,
     "Cache misses, on most CPUs of the last level"},
    {"branches", kHardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, kCommonPeriod, "Branches retired"},
    {"branch-instructions", kHardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, kCommonPeriod, "Branches retired"},
    {"branch-misses", kHardware, PERF_COUNT_HW_BRANCH_MISSES, kRarePeriod, "Mispredicted branches"},
    {"bus-cycles", kHardware, PERF_COUNT_HW_BUS_CYCLES, kRarePeriod, "Bus cycles"},
    {"stalled-cycles-frontend", kHardware, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, kCommonPeriod,
     "Cycles with nothing to issue"},
    {"stalled-cycles-backend", kHardware, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, kCommonPeriod,
     "Cycles with nothing able to retire"},
    {"ref-cycles", kHardware, PERF_COUNT_HW_REF_CPU_CYCLES, kCommonPeriod, "Cycles at the nominal frequency"},
    {"L1-dcache-loads", kCache, Loads(PERF_COUNT_HW_CACHE_L1D), kCommonPeriod,
     "Loads from the first-level data cache"},
    {"L1-dcache-load-misses", kCache, LoadMisses(PERF_COUNT_HW_CACHE_L1D), kRarePeriod, "Loads that miss it"},
    {"L1-dcache-stores", kCache, Stores(PERF_COUNT_HW_CACHE_L1D), kCommonPeriod, "Stores to it"},
    {"L1-icache-load-misses", kCache, LoadMisses(PERF_COUNT_HW_CACHE_L1I), kRarePeriod,
     "Fetches that miss the instruction cache"},
    {"LLC-loads", kCache, Loads(PERF_COUNT_HW_CACHE_LL), kRarePeriod, "Loads from the last-level cache"},
    {"LLC-load-misses", kCache, LoadMisses(PERF_COUNT_HW_CACHE_LL), kRarePeriod, "Loads that miss it"},
    {"dTLB-loads", kCache, Loads(PERF_COUNT_HW_CACHE_DTLB), kCommonPeriod, "Loads that look in the data TLB"},
    {"dTLB-load-misses", kCache, LoadMisses(PERF_COUNT_HW_CACHE_DTLB), kRarePeriod, "Loads that miss it"},
    {"iTLB-load-misses", kCache, LoadMisses(PERF_COUNT_HW_CACHE_ITLB), kRarePeriod,
     "Fetches that miss the instruction TLB"},
    {"cpu-clock", kSoftware, PERF_COUNT_SW_CPU_CLOCK, kClockPeriodNs, "CPU time, in nanoseconds"},
    {"task-clock", kSoftware, PERF_COUNT_SW_TASK_CLOCK, kClockPeriodNs, "CPU time, in nanoseconds"},
    {"page-faults", kSoftware, PERF_COUNT_SW_PAGE_FAULTS, kFaultPeriod, "Page faults"},
    {"minor-faults", kSoftware, PERF_COUNT_SW_PAGE_FAULTS_MIN, kFaultPeriod, "Page faults that read no disk"},
    {"major-faults", kSoftware, PERF_COUNT_SW_PAGE_FAULTS_MAJ, kEveryOccurrence,
     "Page faults that read a disk"},
    {"context-switches", kSoftware, PERF_COUNT_SW_CONTEXT_SWITCHES, kEveryOccurrence,
     "Times that a thread left its CPU",
     /*is_kernel_only=*/true},
    {"cpu-migrations", kSoftware, PERF_COUNT_SW_CPU_MIGRATIONS, kEveryOccurrence,
     "Times that a thread changed CPU", /*is_kernel_only=*/true},
};

// The names that perf and the vendors use, in lower case.
constexpr std::string_view kCycleNames[] = {"cycles",
                                            "cpu-cycles",
                                            "cpu_cycles",
                                            "cpu_clk_unhalted",
                                            "cpu_clk_unhalted.thread",
                                            "cpu_clk_unhalted.thread_p",
                                            "cpu_clk_unhalted.core",
                                            "cpu_clk_unhalted.core_p",
                                            "unhalted_core_cycles",
                                            "cycles_not_in_halt"};
constexpr std::string_view kInstructionNames[] = {
    "instructions",          "inst_retired",         "inst_retired.any",    "inst_retired.any_p",
    "instructions_executed", "instructions_retired", "retired_instructions"};

// An event with one of these in its name counts misses, evictions or mispredictions, which are rare.
constexpr const char* kSignsOfRareEvents[] = {"mis", "walk", "fill", "inflight", "victim", "hitm"};

}  // namespace

std::span<const GenericEvent> GenericEvents() { return kGenericEvents; }

const GenericEvent* FindGenericEvent(const std::string& name) {
  const std::string lower_name = Lower(name);
  for (const GenericEvent& event : kGenericEvents) {
    if (Lower(event.name) == lower_name) return &event;
  }
  return nullptr;
}

EventRole RoleOfEvent(const std::string& name) {
  const std::string lower_name = Lower(name);
  if (std::ranges::count(kCycleNames, lower_name) > 0) return EventRole::kCycles;
  if (std::ranges::count(kInstructionNames, lower_name) > 0) return EventRole::kInstructions;
  return EventRole::kOther;
}

uint64_t DefaultPeriodOf(const std::string& name) {
  const std::string lower_name = Lower(name);
  for (const char* sign : kSignsOfRareEvents) {
    if (Contains(lower_name, sign)) return kRarePeriod;
  }
  return kCommonPeriod;
}

}  // namespace xprof
