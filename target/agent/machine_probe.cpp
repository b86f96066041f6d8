#include "target/agent/machine_probe.h"

#include <sys/utsname.h>

#include <cstdlib>

#include "drivers/files/target_files.h"
#include "drivers/perf_event/perf_features.h"
#include "drivers/perf_event/pmus.h"
#include "drivers/perf_event/ring_plan.h"
#include "drivers/ptrace/attach.h"
#include "target/agent/driver_choice.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

std::string CpuName(const std::string& cpuinfo) {
  std::string name = FieldOf(cpuinfo, "model name");
  const std::string part = FieldOf(cpuinfo, "CPU part");
  if (name.empty() && !part.empty())
    name = "Arm implementer " + FieldOf(cpuinfo, "CPU implementer") + " part " + part;
  return name;
}

uint64_t CpuHertz(const std::string& cpuinfo) {
  const long kilohertz = ReadNumber("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", 0);
  if (kilohertz > 0) return static_cast<uint64_t>(kilohertz) * 1000;
  return static_cast<uint64_t>(std::strtod(FieldOf(cpuinfo, "cpu MHz").c_str(), nullptr) * 1e6);
}

}  // namespace

StreamRecord DescribeMachine() {
  utsname system{};
  uname(&system);
  const std::string distribution =
      Trim(Between(ReadSmallFile("/etc/os-release"), "PRETTY_NAME=", "\n"), "\"");
  const std::string cpuinfo = ReadSmallFile("/proc/cpuinfo", 2048);  // The rest is slow on a large machine.
  StreamRecord machine;
  machine.host = system.nodename;
  machine.architecture = system.machine;
  machine.operating_system = Trim(std::string(system.sysname) + " " + system.release + " " + distribution);
  machine.cpu_name = CpuName(cpuinfo);
  machine.cpu_count = static_cast<uint32_t>(OnlineCpus().size());
  machine.cpu_hertz = CpuHertz(cpuinfo);
  return machine;
}

TargetInfo ProbeTarget(const Scratch& scratch) {
  const PerfFeatures features = ProbePerfFeatures();
  const MachineLimits limits = ReadMachineLimits();
  TargetInfo info;
  info.machine = DescribeMachine();
  info.machine.samples_kernel = features.kernel_samples;
  info.uid = geteuid();
  info.memory_bytes = std::strtoull(FieldOf(ReadSmallFile("/proc/meminfo"), "MemTotal").c_str(), nullptr, 10)
                      << 10;
  info.pmus = ListDirectory("/sys/bus/event_source/devices");
  info.no_counters = ProbeHardwareCounters();
  info.paranoid_level = ParanoidLevel();
  info.nmi_watchdog = ReadNumber("/proc/sys/kernel/nmi_watchdog", 0) != 0;
  info.lockable_bytes = limits.lockable_bytes;
  info.ring_bytes = PlanRings(limits, 0).sample_ring_bytes;
  info.kernel_symbols = CanReadKernelSymbols();
  info.drivers = {{"perf_event", features.unusable, features.unusable ? Problem() : PerfLimitation(features)},
                  {"ptrace", ProbePtrace(), {}}};
  info.scratch_dir = scratch.private_dir();
  info.core_pmus = ReadCorePmus("/sys/bus/event_source/devices");
  info.cpuinfo = ReadSmallFile("/proc/cpuinfo", 2048);
  info.no_scratch = scratch.CheckWritable();
  return info;
}

UnwindTarget NativeUnwindTarget() {
  UnwindTarget target;
#if defined(__aarch64__)
  // XPACLRI strips the authentication bits from x30, and does nothing on a CPU without them.
  uint64_t mask = (uint64_t{1} << 55) - 1;
  asm("mov x30, %0\n\thint #7\n\tmov %0, x30" : "+r"(mask) : : "x30");
  target.code_address_mask = mask;
#endif
  return target;
}

}  // namespace xprof
