#include "drivers/perf_event/perf_features.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <memory>

#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_event/perf_ring.h"
#include "drivers/perf_event/stack_pointer_probe.h"
#include "target/arch/arch.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// Every kernel that xprof supports takes this, from any user who may use perf_event at all.
perf::Attr PlainAttr() {
  perf::Attr attr;
  attr.type = perf::kTypeSoftware;
  attr.config = perf::kCpuClock;
  attr.period = kMillisecond;
  attr.flags = perf::kDisabled | perf::kUserCodeOnly | perf::kSampleIdAll;
  return attr;
}

template <typename Change>
bool OpensWith(Change change) {
  perf::Attr attr = PlainAttr();
  change(attr);
  return static_cast<bool>(OpenPerfEvent(attr, kCallingThread, kAnyCpu));
}

void AskForStackCopies(perf::Attr& attr) {
  constexpr uint32_t kAnyCopyBytes = 4096;
  attr.sample_type = perf::kSampleRegsUser | perf::kSampleStackUser;
  attr.sample_regs_user = NativeArch().perf_registers.sampled_mask;
  attr.sample_stack_user = kAnyCopyBytes;
  attr.flags |= perf::kExcludeCallchainUser;
}

void AskForMonotonicClock(perf::Attr& attr) {
  attr.flags |= perf::kUseClockId;
  attr.clock_id = CLOCK_MONOTONIC;
}

// As opposed to a refusal of one particular event.
bool DeniesPerfEvent(int error) { return error == EACCES || error == EPERM || error == ENOSYS; }

}  // namespace

Problem ExplainPerfRefusal(int error, const std::string& paranoid_level) {
  // Debian's and Android's kernels have higher levels, which forbid all use.
  constexpr long kHighestUsableLevel = 2;

  if (error == ENOSYS && paranoid_level.empty()) {
    return {"the kernel has no perf_event", "boot a kernel built with CONFIG_PERF_EVENTS"};
  }
  if (error == EACCES && std::strtol(paranoid_level.c_str(), nullptr, 10) > kHighestUsableLevel) {
    return {"perf_event is forbidden to this user (kernel.perf_event_paranoid is " + paranoid_level + ")",
            "run 'sudo sysctl kernel.perf_event_paranoid=1' on the target"};
  }
  if (DeniesPerfEvent(error)) {
    return {"perf_event_open is blocked by a seccomp filter or security policy (" + ErrnoText(error) + ")",
            "allow that system call; for Docker, 'docker run --cap-add PERFMON'"};
  }
  return {"perf_event_open fails (" + ErrnoText(error) + ")",
          "use Linux 2.6.38 or later, with CONFIG_PERF_EVENTS"};
}

PerfFeatures ProbePerfFeatures() {
  PerfFeatures features;
  // This one stays open during the others. The kernel patches its scheduler when the first event is opened,
  // and undoes that after the last is closed, both of which are slow.
  const UniqueFd plain = OpenPerfEvent(PlainAttr(), kCallingThread, kAnyCpu);
  if (!plain) {
    const int error = errno;
    features.unusable = ExplainPerfRefusal(error, ParanoidLevel());
    return features;
  }

  features.kernel_samples =
      OpensWith([](perf::Attr& attr) { attr.flags &= ~uint64_t{perf::kExcludeKernel}; });
  features.stack_copies = OpensWith(AskForStackCopies);
  features.dummy_event = OpensWith([](perf::Attr& attr) { attr.config = perf::kDummy; });
  features.mmap2 =
      OpensWith([](perf::Attr& attr) { attr.flags |= perf::kMmap | perf::kMmap2 | perf::kCommExec; });
  features.monotonic_clock = OpensWith(AskForMonotonicClock);
  features.switch_records = OpensWith([](perf::Attr& attr) { attr.flags |= perf::kSwitchRecords; });
  features.lost_counts = OpensWith([](perf::Attr& attr) { attr.read_format = perf::kReadLost; });
  features.stale_stack_pointer =
      features.kernel_samples && features.stack_copies && SamplesHaveStaleStackPointer();
  return features;
}

Problem ProbeHardwareCounters() {
  perf::Attr attr = PlainAttr();
  attr.type = perf::kTypeHardware;
  attr.config = perf::kCycles;
  if (OpenPerfEvent(attr, kCallingThread, kAnyCpu)) return {};

  const int error = errno;
  if (DeniesPerfEvent(error)) return ExplainPerfRefusal(error, ParanoidLevel());
  return {"the CPU shows no hardware counters",
          "time is sampled without them; a virtual machine needs a virtual PMU, such as QEMU's '-cpu host'"};
}

std::string ParanoidLevel() { return Trim(ReadSmallFile("/proc/sys/kernel/perf_event_paranoid")); }

// Provokes a page fault, which perf_event timestamps, and reads the other clock right after.
uint64_t MeasurePerfClockOffset() {
  perf::Attr attr = PlainAttr();
  attr.config = perf::kPageFaults;
  attr.period = 1;
  attr.sample_type = perf::kSampleTime;
  attr.flags &= ~uint64_t{perf::kDisabled};
  const UniqueFd event = OpenPerfEvent(attr, kCallingThread, kAnyCpu);
  if (!event) return 0;
  const std::unique_ptr<PerfRing> ring = PerfRing::Map(event.get(), PageBytes());
  if (!ring) return 0;

  void* page = mmap(nullptr, PageBytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, /*fd=*/-1,
                    /*offset=*/0);
  if (page == MAP_FAILED) return 0;
  *static_cast<volatile char*>(page) = 1;
  const uint64_t now_ns = NowNs();

  // Of several faults, the last is the nearest to that reading.
  uint64_t offset_ns = 0;
  ring->Drain([&](const perf::RecordHeader& header, ByteReader body) {
    if (header.type == perf::kRecordSample) offset_ns = now_ns - body.Fixed<uint64_t>();
  });
  munmap(page, PageBytes());
  return offset_ns;
}

}  // namespace xprof
