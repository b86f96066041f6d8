#include "drivers/waits/preemption_probe.h"

#include <sched.h>

#include <atomic>
#include <memory>
#include <system_error>
#include <thread>

#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_event/perf_ring.h"

namespace xprof {
namespace {

// A thread that yields is still runnable, so its switches count as preemptions.
bool YieldsAreMarked() {
  constexpr int kEnoughSwitches = 20;
  constexpr uint64_t kLongestProbeNs = 200 * kMillisecond;

  perf::Attr attr;
  attr.type = perf::kTypeSoftware;
  attr.config = perf::kDummy;
  attr.flags = perf::kUserCodeOnly | perf::kSwitchRecords;
  const UniqueFd event = OpenPerfEvent(attr, kCallingThread, kAnyCpu);
  if (!event) return true;
  const std::unique_ptr<PerfRing> ring = PerfRing::Map(event.get(), PageBytes());
  if (!ring) return true;

  int switch_count = 0;
  bool is_marked = false;
  const uint64_t deadline_ns = NowNs() + kLongestProbeNs;
  while (!is_marked && switch_count < kEnoughSwitches && NowNs() < deadline_ns) {
    sched_yield();
    ring->Drain([&](const perf::RecordHeader& header, ByteReader /*body*/) {
      if (header.type != perf::kRecordSwitch || (header.misc & perf::kMiscSwitchOut) == 0) return;
      ++switch_count;
      if ((header.misc & perf::kMiscPreempted) != 0) is_marked = true;
    });
  }
  return is_marked || switch_count == 0;
}

// Without a rival for the CPU, a yield switches nothing. The rival inherits this thread's affinity.
bool YieldsToRivalAreMarked() {
  std::atomic<bool> is_over{false};
  std::thread rival;
  try {
    rival = std::thread([&] {
      while (!is_over) sched_yield();
    });
  } catch (const std::system_error&) {
    return true;
  }

  const bool is_marked = YieldsAreMarked();
  is_over = true;
  rival.join();
  return is_marked;
}

}  // namespace

bool KernelMarksPreemption() {
  cpu_set_t allowed_cpus;
  if (sched_getaffinity(kCallingThread, sizeof allowed_cpus, &allowed_cpus) != 0) return true;

  cpu_set_t this_cpu;
  CPU_ZERO(&this_cpu);
  CPU_SET(sched_getcpu(), &this_cpu);
  sched_setaffinity(kCallingThread, sizeof this_cpu, &this_cpu);
  const bool is_marked = YieldsToRivalAreMarked();
  sched_setaffinity(kCallingThread, sizeof allowed_cpus, &allowed_cpus);
  return is_marked;
}

}  // namespace xprof
