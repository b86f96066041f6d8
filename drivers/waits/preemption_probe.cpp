#include "drivers/waits/preemption_probe.h"

#include <sched.h>

#include <atomic>
#include <memory>
#include <system_error>
#include <thread>

#include "drivers/perf_event/perf_event.h"

namespace xprof {
namespace {

// A thread that yields is still runnable, so its switches count as preemptions.
bool YieldsAreMarked() {
  constexpr int kSwitchesWanted = 20;
  constexpr uint64_t kLongestProbeNs = 200 * kMillisecond;
  perf::Attr attr;
  attr.type = perf::kTypeSoftware;
  attr.config = perf::kDummy;
  attr.flags = perf::kExcludeKernel | perf::kExcludeHypervisor | perf::kSwitchRecords;
  const UniqueFd event = OpenPerfEvent(attr, 0, -1);
  const std::unique_ptr<PerfRing> ring = event ? PerfRing::Map(event.get(), PageBytes()) : nullptr;
  if (!ring) return true;
  int switches = 0;
  bool is_marked = false;
  const uint64_t deadline_ns = NowNs() + kLongestProbeNs;
  while (!is_marked && switches < kSwitchesWanted && NowNs() < deadline_ns) {
    sched_yield();
    ring->Drain([&](const perf::RecordHeader& header, ByteReader /*body*/) {
      if (header.type != perf::kRecordSwitch || (header.misc & perf::kMiscSwitchOut) == 0) return;
      ++switches;
      if ((header.misc & perf::kMiscPreempted) != 0) is_marked = true;
    });
  }
  return is_marked || switches == 0;
}

}  // namespace

// Where the probe cannot be made, the kernel is not accused.
bool KernelMarksPreemption() {
  cpu_set_t before;
  if (sched_getaffinity(0, sizeof before, &before) != 0) return true;
  cpu_set_t here;
  CPU_ZERO(&here);
  CPU_SET(sched_getcpu(), &here);
  sched_setaffinity(0, sizeof here, &here);
  std::atomic<bool> is_over{false};
  bool is_marked = true;
  try {
    std::thread rival([&] {
      while (!is_over) sched_yield();
    });
    is_marked = YieldsAreMarked();
    is_over = true;
    rival.join();
  } catch (const std::system_error&) {
    is_marked = true;
  }
  sched_setaffinity(0, sizeof before, &before);
  return is_marked;
}

}  // namespace xprof
