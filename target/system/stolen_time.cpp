#include "target/system/stolen_time.h"

#include <array>
#include <cstdlib>

#include "target/base/posix.h"
#include "target/base/text.h"

namespace xprof {

MachineTicks ParseMachineTicks(const std::string& stat) {
  // The first line sums all CPUs, in the columns that proc(5) gives.
  enum Column { kUser, kNice, kSystem, kIdle, kIoWait, kIrq, kSoftIrq, kSteal, kColumnCount };
  const std::string prefix = "cpu ";
  if (!StartsWith(stat, prefix)) return {};

  std::array<uint64_t, kColumnCount> columns{};
  const char* rest = stat.c_str() + prefix.size();
  for (uint64_t& column : columns) {
    char* end = nullptr;
    column = std::strtoull(rest, &end, 10);
    rest = end;
  }

  MachineTicks ticks;
  ticks.busy = columns[kUser] + columns[kNice] + columns[kSystem] + columns[kIrq] + columns[kSoftIrq];
  ticks.stolen = columns[kSteal];
  return ticks;
}

MachineTicks ReadMachineTicks() {
  constexpr size_t kFirstLineBytes = 256;
  return ParseMachineTicks(ReadSmallFile("/proc/stat", kFirstLineBytes));
}

std::string DescribeStolenTime(const MachineTicks& before, const MachineTicks& after) {
  // A tick is 10 ms, so one or two say nothing of a short run.
  constexpr uint64_t kFewestTicks = 3;
  // Less is within what sampling itself adds to a program's time.
  constexpr uint64_t kLeastPercent = 3;
  if (after.stolen < before.stolen + kFewestTicks || after.busy < before.busy) return {};
  const uint64_t stolen = after.stolen - before.stolen;
  const uint64_t busy = after.busy - before.busy;
  const uint64_t percent = 100 * stolen / (stolen + busy);
  if (percent < kLeastPercent) return {};
  return "The hypervisor took " + std::to_string(percent) +
         " % of this machine's busy time during the run, so times may be off by as much. For exact times, "
         "use a host that is less loaded.";
}

}  // namespace xprof
