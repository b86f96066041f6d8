#include "drivers/deep_stacks/stay_on_cpu.h"

#include <cstdlib>
#include <string>
#include <vector>

#include "target/base/posix.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr pid_t kThisThread = 0;

}  // namespace

// The fourth field of /proc/loadavg is "RUNNABLE/ALL".
long RunnableThreadCount() {
  constexpr size_t kThreadsField = 3;
  const std::vector<std::string> fields = Split(ReadSmallFile("/proc/loadavg"), ' ');
  if (fields.size() <= kThreadsField) return 0;
  return std::strtol(fields[kThreadsField].c_str(), nullptr, /*base=*/10);
}

StayOnCpu::StayOnCpu(long runnable_threads) {
  const int cpu = sched_getcpu();
  if (cpu < 0 || sched_getaffinity(kThisThread, sizeof allowed_, &allowed_) != 0) return;
  if (runnable_threads > CPU_COUNT(&allowed_)) return;

  cpu_set_t here;
  CPU_ZERO(&here);
  CPU_SET(cpu, &here);
  is_pinned_ = sched_setaffinity(kThisThread, sizeof here, &here) == 0;
}

StayOnCpu::~StayOnCpu() {
  if (is_pinned_) sched_setaffinity(kThisThread, sizeof allowed_, &allowed_);
}

}  // namespace xprof
