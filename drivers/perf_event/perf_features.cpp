#include "drivers/perf_event/perf_features.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>

#include "drivers/perf_event/perf_event.h"
#include "drivers/perf_format/perf_records.h"
#include "target/base/text.h"

namespace xprof {
namespace {

perf::Attr PlainAttr() {
  perf::Attr attr;
  attr.type = perf::kTypeSoftware;
  attr.config = perf::kCpuClock;
  attr.period = kMillisecond;
  attr.flags = perf::kDisabled | perf::kExcludeKernel | perf::kExcludeHypervisor | perf::kSampleIdAll;
  return attr;
}

template <typename Change>
bool OpensWith(Change change) {
  perf::Attr attr = PlainAttr();
  change(attr);
  return static_cast<bool>(OpenPerfEvent(attr, 0, -1));
}

Problem ExplainRefusal(int error) {
  const std::string level = ParanoidLevel();
  if (level.empty() && error == ENOSYS) {
    return {"the kernel has no perf_event", "boot a kernel built with CONFIG_PERF_EVENTS"};
  }
  if (error == EACCES && std::strtol(level.c_str(), nullptr, 10) > 2) {
    return {"perf_event is forbidden to this user (kernel.perf_event_paranoid is " + level + ")",
            "run 'sudo sysctl kernel.perf_event_paranoid=1' on the target"};
  }
  if (error == EACCES || error == EPERM || error == ENOSYS) {
    return {"perf_event_open is blocked by a seccomp filter or security policy (" + ErrnoText(error) + ")",
            "allow that system call; for Docker, 'docker run --cap-add PERFMON'"};
  }
  return {"perf_event_open fails (" + ErrnoText(error) + ")",
          "use Linux 2.6.38 or later, with CONFIG_PERF_EVENTS"};
}

}  // namespace

PerfFeatures ProbePerfFeatures() {
  PerfFeatures features;
  // Held meanwhile: the kernel patches its scheduler for the first event, and undoes that after the last.
  const UniqueFd plain = OpenPerfEvent(PlainAttr(), 0, -1);
  if (!plain) {
    features.unusable = ExplainRefusal(errno);
    return features;
  }
  features.kernel_samples =
      OpensWith([](perf::Attr& attr) { attr.flags &= ~uint64_t{perf::kExcludeKernel}; });
  features.stack_copies = OpensWith([](perf::Attr& attr) {
    attr.sample_type = perf::kSampleRegsUser | perf::kSampleStackUser;
    attr.sample_regs_user = SampledRegisterMask(kNativeArchitecture);
    attr.sample_stack_user = 4096;
    attr.flags |= perf::kExcludeCallchainUser;
  });
  features.dummy_event = OpensWith([](perf::Attr& attr) { attr.config = perf::kDummy; });
  features.mmap2 =
      OpensWith([](perf::Attr& attr) { attr.flags |= perf::kMmap | perf::kMmap2 | perf::kCommExec; });
  features.monotonic_clock = OpensWith([](perf::Attr& attr) {
    attr.flags |= perf::kUseClockId;
    attr.clock_id = CLOCK_MONOTONIC;
  });
  features.switch_records = OpensWith([](perf::Attr& attr) { attr.flags |= perf::kSwitchRecords; });
  features.lost_counts = OpensWith([](perf::Attr& attr) { attr.read_format = perf::kReadLost; });
  return features;
}

Problem ProbeHardwareCounters() {
  perf::Attr attr = PlainAttr();
  attr.type = perf::kTypeHardware;
  attr.config = perf::kCycles;
  if (OpenPerfEvent(attr, 0, -1)) return {};
  if (errno == EACCES || errno == EPERM || errno == ENOSYS) return ExplainRefusal(errno);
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
  const UniqueFd fd = OpenPerfEvent(attr, 0, -1);
  const std::unique_ptr<PerfRing> ring = fd ? PerfRing::Map(fd.get(), PageBytes()) : nullptr;
  void* page = mmap(nullptr, PageBytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return 0;
  *static_cast<volatile char*>(page) = 1;
  const uint64_t now_ns = NowNs();
  uint64_t offset = 0;
  const auto take = [&](const perf::RecordHeader& header, ByteReader body) {
    if (header.type == perf::kRecordSample) offset = now_ns - body.Fixed<uint64_t>();
  };
  if (ring) ring->Drain(take);
  munmap(page, PageBytes());
  return offset;
}

}  // namespace xprof
