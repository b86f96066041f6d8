#include "host/selftest/target_checks.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "host/remote/agent_file.h"
#include "target/base/text.h"

namespace xprof {
namespace {

std::string DescribePermissions(const TargetInfo& info) {
  constexpr uint64_t kUnlimitedBytes = uint64_t{1} << 40;
  const std::string lockable =
      info.lockable_bytes >= kUnlimitedBytes ? "unlimited" : fmt::format("{} KiB", info.lockable_bytes >> 10);
  const std::string paranoid_level = info.paranoid_level.empty() ? "none" : info.paranoid_level;
  const char* watchdog = info.nmi_watchdog ? "on" : "off";
  const char* kernel_symbols = info.kernel_symbols ? "readable" : "hidden";
  return fmt::format("{}; uid {}, paranoid level {}, NMI watchdog {}, locked memory {}, kernel symbols {}",
                     info.machine.operating_system, info.uid, paranoid_level, watchdog, lockable,
                     kernel_symbols);
}

bool IsUsableDriver(const DriverStatus& driver) { return !driver.unusable.failed(); }

bool IsUsablePerfDriver(const DriverStatus& driver) {
  return driver.name == kPerfEventDriverName && IsUsableDriver(driver);
}

}  // namespace

StageResult CheckInstallation() {
  const std::vector<std::string> architectures = InstalledArchitectures();
  // Loading an agent throws the error that explains what is wrong with it, or that there is none.
  if (architectures.empty()) AgentFile::Load(HostArchitecture());
  for (const std::string& architecture : architectures) AgentFile::Load(architecture);
  return StageResult::Ok(
      fmt::format("xprof {}, with agents for {}", XPROF_VERSION, Join(architectures, ", ")));
}

StageResult CheckSpace(const TargetInfo& info, const Deployment& deployment, const fs::path& result_parent) {
  constexpr uintmax_t kAmpleBytes = 50 << 20;
  std::error_code error;
  const uintmax_t free_bytes = fs::space(result_parent, error).available;
  StageResult result = StageResult::Ok(fmt::format("{} MB free for results", error ? 0 : free_bytes >> 20));
  if (!info.scratch_dir.empty()) result.detail += "; scratch in " + info.scratch_dir;

  if (!deployment.passed_over.empty()) {
    result.AddWarning("passed over " + Join(deployment.passed_over, ", "),
                      "-target-tmp-dir DIR names a better place");
  }
  if (info.no_scratch.failed()) result.AddWarning(info.no_scratch.what, info.no_scratch.remedy);

  const bool is_writable = access(result_parent.c_str(), W_OK) == 0;
  if (!is_writable || free_bytes < kAmpleBytes) {
    const std::string place = fs::absolute(result_parent).lexically_normal();
    result.AddWarning(place + " is read-only or nearly full", "send results elsewhere with -r DIR");
  }
  return result;
}

StageResult CheckPermissions(const TargetInfo& info) {
  StageResult result = StageResult::Ok(DescribePermissions(info));
  for (const DriverStatus& driver : info.drivers) {
    const Problem& problem = IsUsableDriver(driver) ? driver.limitation : driver.unusable;
    if (problem.failed()) result.AddWarning(problem.what, problem.remedy);
  }
  if (std::ranges::none_of(info.drivers, IsUsableDriver)) {
    result.verdict = Verdict::kFail;
    return result;
  }

  if (info.machine.samples_kernel && !info.kernel_symbols) {
    result.AddWarning("kernel functions will have no names",
                      "run 'sudo sysctl kernel.kptr_restrict=0' on the target");
  }
  // This holds only a few samples, since each has a copy of its stack.
  constexpr uint64_t kAmpleRingBytes = 128 << 10;
  if (std::ranges::any_of(info.drivers, IsUsablePerfDriver) && info.ring_bytes < kAmpleRingBytes) {
    result.AddWarning("sample buffers are small",
                      "run 'sudo sysctl kernel.perf_event_mlock_kb=2048' on the target");
  }
  return result;
}

StageResult CheckCounters(const TargetInfo& info) {
  if (info.no_counters.failed()) return StageResult::Warn(info.no_counters.what, info.no_counters.remedy);

  StageResult result = StageResult::Ok("the cycle counter opens; event sources: " + Join(info.pmus, ", "));
  if (info.nmi_watchdog) {
    result.AddWarning("the NMI watchdog holds one counter",
                      "run 'sudo sysctl kernel.nmi_watchdog=0' on the target");
  }
  return result;
}

StageResult CheckOffloadTarget(const std::string& name, const TargetInfo& info) {
  const Problem& no_system = info.no_system_sampling;
  const Problem& no_user = info.no_user_sampling;
  if (!no_system.failed())
    return StageResult::Ok(name + " would be sampled as a system, so no process is missed");
  if (!no_user.failed()) {
    return StageResult::Warn(
        fmt::format("on {}, xprof would attach to your processes and miss their first moments: {}", name,
                    no_system.what),
        no_system.remedy);
  }
  return StageResult::Warn(
      fmt::format("on {}, xprof would get only the CPU time of each process: {}", name, no_user.what),
      no_user.remedy);
}

}  // namespace xprof
