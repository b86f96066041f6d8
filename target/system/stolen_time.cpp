#include "target/system/stolen_time.h"

#include <cstdlib>

#include "target/base/posix.h"

namespace xprof {

MachineTicks ParseMachineTicks(const std::string& stat) {
  enum Column { kUser, kNice, kSystem, kIdle, kIoWait, kIrq, kSoftIrq, kSteal };
  MachineTicks ticks;
  if (stat.compare(0, 4, "cpu ") != 0) return ticks;
  const char* rest = stat.c_str() + 4;
  for (int column = kUser; column <= kSteal; ++column) {
    char* end = nullptr;
    const uint64_t count = std::strtoull(rest, &end, 10);
    rest = end;
    if (column != kIdle && column != kIoWait) (column == kSteal ? ticks.stolen : ticks.busy) += count;
  }
  return ticks;
}

MachineTicks ReadMachineTicks() { return ParseMachineTicks(ReadSmallFile("/proc/stat", 256)); }

std::string DescribeStolenTime(const MachineTicks& before, const MachineTicks& after) {
  constexpr uint64_t kFewestTicks = 3;
  constexpr uint64_t kLeastPercent = 3;
  if (after.stolen < before.stolen + kFewestTicks || after.busy < before.busy) return {};
  const uint64_t stolen = after.stolen - before.stolen;
  const uint64_t percent = 100 * stolen / (stolen + after.busy - before.busy);
  if (percent < kLeastPercent) return {};
  return "The hypervisor took " + std::to_string(percent) +
         " % of this machine's busy time during the run, so times may be off by as much. For exact times, "
         "use a "
         "host that is less loaded.";
}

}  // namespace xprof
