#include "host/report/device_advice.h"

#include <fmt/format.h>

#include <algorithm>

#include "target/base/posix.h"

namespace xprof {
namespace {

bool IsWorthAdvice(uint64_t part_ns, uint64_t whole_ns) {
  constexpr uint64_t kPartsOfWhole = 20;
  return part_ns > 0 && part_ns >= whole_ns / kPartsOfWhole;
}

std::string TimeAndShare(uint64_t part_ns, uint64_t whole_ns) {
  return fmt::format("{:.3f} s ({:.0f} % of the run)", static_cast<double>(part_ns) / kSecond,
                     Cell::Share(part_ns, whole_ns).real);
}

void AdviseOnTransfers(const Profile& profile, const DeviceActivity& activity,
                       std::vector<std::string>& advice) {
  const uint64_t exposed_ns = activity.exposed_transfers.LengthNs();
  const bool has_kernels = !activity.kernels.ranges().empty();
  if (!activity.is_known || !has_kernels || !IsWorthAdvice(exposed_ns, activity.observed_ns)) return;
  advice.push_back(
      fmt::format("On {}, transfers ran for {} with no kernel beside them. Keep data on the device, or copy "
                  "the next part on another queue while a kernel works on this one.",
                  profile.devices[activity.device].name, TimeAndShare(exposed_ns, activity.observed_ns)));
}

// A launch costs the host its call, and a device some microseconds until it starts.
bool IsTooSmallToPay(const TaskTotals& totals) {
  constexpr uint64_t kUsualLatencyNs = 20 * kMicrosecond;
  const uint64_t count = totals.durations_ns.size();
  return count > 0 && totals.device_ns < std::max(totals.host_ns, count * kUsualLatencyNs);
}

void AdviseOnSmallLaunches(const Profile& profile, const std::vector<ComputingTask>& tasks, uint64_t run_ns,
                           std::vector<std::string>& advice) {
  constexpr size_t kLeastLaunches = 100;
  const ComputingTask* most_launched = nullptr;
  uint64_t cost_ns = 0;
  for (const ComputingTask& task : tasks) {
    const TaskTotals& totals = task.totals;
    const bool is_kernel = profile.LabelOf(totals.labels, label::kPurpose) == purpose::kCompute;
    if (!is_kernel || totals.durations_ns.size() < kLeastLaunches || !IsTooSmallToPay(totals)) continue;
    cost_ns += totals.host_ns + totals.device_ns;
    if (most_launched == nullptr || totals.RunCount() > most_launched->totals.RunCount())
      most_launched = &task;
  }
  if (most_launched == nullptr || !IsWorthAdvice(cost_ns, run_ns)) return;

  const TaskTotals& totals = most_launched->totals;
  const auto mean_us = [&totals](uint64_t sum_ns) {
    return static_cast<double>(sum_ns) / static_cast<double>(totals.durations_ns.size()) / kMicrosecond;
  };
  advice.push_back(fmt::format(
      "{} was launched {} times, and is too small to pay: it runs for {:.1f} us, and its call takes {:.1f} "
      "us. Give each launch more work, or record the launches once in a graph or a command list.",
      most_launched->keys.front().text, totals.RunCount(), mean_us(totals.device_ns),
      mean_us(totals.host_ns)));
}

void AdviseOnBuilds(const Profile& profile, const std::vector<ComputingTask>& tasks, uint64_t run_ns,
                    std::vector<std::string>& advice) {
  uint64_t build_ns = 0;
  for (const ComputingTask& task : tasks) {
    if (profile.LabelOf(task.totals.labels, label::kPurpose) == purpose::kBuild)
      build_ns += task.totals.host_ns;
  }
  if (!IsWorthAdvice(build_ns, run_ns)) return;
  advice.push_back(
      fmt::format("The app built kernels for {}. Compile them ahead of time, or turn on the runtime's cache "
                  "of built kernels.",
                  TimeAndShare(build_ns, run_ns)));
}

}  // namespace

std::vector<std::string> AdviceOnDevices(const Profile& profile,
                                         const std::vector<DeviceActivity>& activities,
                                         const std::vector<ComputingTask>& tasks) {
  std::vector<std::string> advice;
  if (activities.empty()) return advice;

  for (const DeviceActivity& activity : activities) AdviseOnTransfers(profile, activity, advice);
  // The ranks of a job each spend their own time on the host.
  const uint64_t run_ns = activities.front().observed_ns * std::max<size_t>(profile.Ranks().size(), 1);
  AdviseOnSmallLaunches(profile, tasks, run_ns, advice);
  AdviseOnBuilds(profile, tasks, run_ns, advice);
  return advice;
}

}  // namespace xprof
