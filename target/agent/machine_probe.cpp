#include "target/agent/machine_probe.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "drivers/files/running_kernel.h"
#include "drivers/perf_event/perf_features.h"
#include "drivers/perf_event/pmus.h"
#include "drivers/perf_event/ring_plan.h"
#include "drivers/ptrace/attach.h"
#include "target/agent/cpu_topology.h"
#include "target/agent/driver_choice.h"
#include "target/arch/native.h"
#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

constexpr const char* kPmuDirectory = "/sys/bus/event_source/devices";

// The start of the file describes the first CPU. The rest is slow to read on a large machine.
std::string ReadCpuInfo() {
  constexpr size_t kFirstCpuBytes = 2048;
  return ReadSmallFile("/proc/cpuinfo", kFirstCpuBytes);
}

// Some CPUs have no name there, only their design, their instruction set or the numbers of their maker and
// design.
std::string CpuName(const std::string& cpuinfo) {
  std::string name = FieldOf(cpuinfo, "model name");
  if (name.empty()) name = FieldOf(cpuinfo, "uarch");
  if (name.empty()) name = Split(FieldOf(cpuinfo, "isa") + "_", '_').front();
  const std::string part = FieldOf(cpuinfo, "CPU part");
  if (!name.empty() || part.empty()) return name;
  return "Arm implementer " + FieldOf(cpuinfo, "CPU implementer") + " part " + part;
}

// The highest frequency, or else the present one. Zero if neither is known.
uint64_t CpuHertz(const std::string& cpuinfo) {
  constexpr uint64_t kKilohertz = 1000;
  constexpr double kMegahertz = 1e6;
  const long highest_khz =
      ReadNumber("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", /*fallback=*/0);
  if (highest_khz > 0) return static_cast<uint64_t>(highest_khz) * kKilohertz;
  const double present_mhz = std::strtod(FieldOf(cpuinfo, "cpu MHz").c_str(), nullptr);
  return static_cast<uint64_t>(present_mhz * kMegahertz);
}

uint64_t MemoryBytes() {
  constexpr uint64_t kKibibyte = 1024;
  const std::string total_kib = FieldOf(ReadSmallFile("/proc/meminfo"), "MemTotal");
  return std::strtoull(total_kib.c_str(), nullptr, /*base=*/10) * kKibibyte;
}

std::vector<DriverStatus> ProbeDrivers(const PerfFeatures& features) {
  DriverStatus perf_status;
  perf_status.name = kPerfEventDriverName;
  perf_status.unusable = features.unusable;
  if (!features.unusable.failed()) perf_status.limitation = PerfLimitation(features);

  DriverStatus ptrace_status;
  ptrace_status.name = kPtraceDriverName;
  ptrace_status.unusable = ProbePtrace();
  return {perf_status, ptrace_status};
}

}  // namespace

StreamRecord DescribeMachine() {
  utsname system{};
  uname(&system);
  const std::string distribution =
      Trim(Between(ReadSmallFile("/etc/os-release"), "PRETTY_NAME=", "\n"), "\"");
  const std::string cpuinfo = ReadCpuInfo();
  const std::vector<int> cpus = OnlineCpus();
  const VectorUnit vectors = NativeVectorUnit();

  StreamRecord machine;
  machine.host = system.nodename;
  machine.architecture = system.machine;
  machine.operating_system = Trim(std::string(system.sysname) + " " + system.release + " " + distribution);
  machine.cpu_name = CpuName(cpuinfo);
  machine.cpu_count = static_cast<uint32_t>(cpus.size());
  machine.cpu_hertz = CpuHertz(cpuinfo);
  machine.vector_bits = vectors.bits;
  machine.vector_set = vectors.set;
  machine.is_emulated = IsCpuEmulated();
  machine.topology = ReadCpuTopology(kCpuDirectory, cpus);
  return machine;
}

TargetInfo ProbeTarget(const Scratch& scratch) {
  const PerfFeatures features = ProbePerfFeatures();
  const MachineLimits limits = ReadMachineLimits();

  TargetInfo info;
  info.machine = DescribeMachine();
  info.machine.samples_kernel = features.kernel_samples;
  info.uid = geteuid();
  info.memory_bytes = MemoryBytes();
  info.cpuinfo = ReadCpuInfo();

  info.pmus = ListDirectory(kPmuDirectory);
  info.core_pmus = ReadCorePmus(kPmuDirectory);
  info.no_counters = ProbeHardwareCounters();
  info.paranoid_level = ParanoidLevel();
  info.nmi_watchdog =
      WatchdogTakesCounter() && ReadNumber("/proc/sys/kernel/nmi_watchdog", /*fallback=*/0) != 0;
  info.lockable_bytes = limits.lockable_bytes;
  info.ring_bytes = PlanRings(limits, 0).sample_ring_bytes;
  info.kernel_symbols = CanReadKernelSymbols();
  info.drivers = ProbeDrivers(features);

  info.scratch_dir = scratch.private_dir();
  info.no_scratch = scratch.CheckWritable();
  return info;
}

UnwindTarget NativeUnwindTarget() {
  UnwindTarget target;
  target.code_address_mask = NativeCodeAddressMask();
  return target;
}

}  // namespace xprof
