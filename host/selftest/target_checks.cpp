#include "host/selftest/target_checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/remote/agent_file.h"
#include "target/base/text.h"

namespace xprof {
namespace {

void AddWarning(StageResult& result, const std::string& cause, const std::string& remedy) {
  result.verdict = Verdict::kWarn;
  result.detail += "; " + cause;
  if (!Contains(result.remedy, remedy)) result.remedy += (result.remedy.empty() ? "" : "; ") + remedy;
}

}  // namespace

StageResult CheckInstallation() {
  const std::vector<std::string> architectures = InstalledArchitectures();
  if (architectures.empty()) AgentFile::Load(HostArchitecture());
  for (const std::string& architecture : architectures) AgentFile::Load(architecture);
  return {Verdict::kOk,
          fmt::format("xprof {}, with agents for {}", XPROF_VERSION, Join(architectures, ", "))};
}

StageResult CheckSpace(const TargetInfo& info, const Deployment& deployment, const fs::path& result_parent) {
  constexpr uintmax_t kAmpleBytes = 50 << 20;
  std::error_code error;
  const uintmax_t free_bytes = fs::space(result_parent, error).available;
  StageResult result{Verdict::kOk, fmt::format("{} MB free for results", error ? 0 : free_bytes >> 20)};
  if (!info.scratch_dir.empty()) result.detail += "; scratch in " + info.scratch_dir;
  if (!deployment.passed_over.empty())
    AddWarning(result, "passed over " + Join(deployment.passed_over, ", "),
               "-target-tmp-dir DIR names a better place");
  if (info.no_scratch) AddWarning(result, info.no_scratch.what, info.no_scratch.remedy);
  if (access(result_parent.c_str(), W_OK) != 0 || free_bytes < kAmpleBytes) {
    AddWarning(result,
               fs::absolute(result_parent).lexically_normal().string() + " is read-only or nearly full",
               "send results elsewhere with -r DIR");
  }
  return result;
}

StageResult CheckPermissions(const TargetInfo& info) {
  constexpr uint64_t kAmpleRingBytes = 128 << 10;
  const std::string locked =
      info.lockable_bytes >> 40 != 0 ? "unlimited" : fmt::format("{} KiB", info.lockable_bytes >> 10);
  StageResult result{
      Verdict::kOk,
      fmt::format("{}; uid {}, paranoid level {}, NMI watchdog {}, locked memory {}, kernel symbols {}",
                  info.machine.operating_system, info.uid,
                  info.paranoid_level.empty() ? "none" : info.paranoid_level,
                  info.nmi_watchdog ? "on" : "off", locked, info.kernel_symbols ? "readable" : "hidden")};
  for (const DriverStatus& driver : info.drivers) {
    const Problem& problem = driver.unusable ? driver.unusable : driver.limitation;
    if (problem) AddWarning(result, problem.what, problem.remedy);
  }
  if (std::ranges::all_of(info.drivers,
                          [](const DriverStatus& driver) { return static_cast<bool>(driver.unusable); })) {
    result.verdict = Verdict::kFail;
    return result;
  }
  if (info.machine.samples_kernel && !info.kernel_symbols)
    AddWarning(result, "kernel functions will have no names",
               "run 'sudo sysctl kernel.kptr_restrict=0' on the target");
  if (!info.drivers[0].unusable && info.ring_bytes < kAmpleRingBytes)
    AddWarning(result, "sample buffers are small",
               "run 'sudo sysctl kernel.perf_event_mlock_kb=2048' on the target");
  return result;
}

StageResult CheckCounters(const TargetInfo& info) {
  if (info.no_counters) return {Verdict::kWarn, info.no_counters.what, info.no_counters.remedy};
  StageResult result{Verdict::kOk, "the cycle counter opens; event sources: " + Join(info.pmus, ", ")};
  if (info.nmi_watchdog)
    AddWarning(result, "the NMI watchdog holds one counter",
               "run 'sudo sysctl kernel.nmi_watchdog=0' on the target");
  return result;
}

}  // namespace xprof
