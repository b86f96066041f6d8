#include "host/report/device_summary.h"

#include <map>

#include "host/query/device_tasks.h"
#include "host/report/computing_tasks.h"
#include "host/report/titles.h"
#include "target/format/labels.h"

namespace xprof {
namespace {

struct PurposeTotals {
  uint64_t device_ns = 0;
  uint64_t host_ns = 0;
  uint64_t bytes = 0;
  uint64_t run_count = 0;  // On a device.
};

void AddTotalsByPurpose(const Profile& profile, const std::vector<ComputingTask>& tasks, Outline& outline) {
  std::map<std::string, PurposeTotals> by_purpose;
  uint64_t host_ns = 0;
  for (const ComputingTask& task : tasks) {
    PurposeTotals& sum = by_purpose[profile.LabelOf(task.totals.labels, label::kPurpose)];
    sum.device_ns += task.totals.device_ns;
    sum.host_ns += task.totals.host_ns;
    sum.bytes += task.totals.bytes;
    sum.run_count += task.totals.durations_ns.size();
    host_ns += task.totals.host_ns;
  }

  const PurposeTotals& kernels = by_purpose[purpose::kCompute];
  outline.AddItem("Kernel Time", Cell::Time(kernels.device_ns));
  outline.AddItem("Kernel Launches", Cell::Count(kernels.run_count));

  const PurposeTotals& transfers = by_purpose[purpose::kTransfer];
  outline.AddItem("Transfer Time", Cell::Time(transfers.device_ns));
  outline.AddItem("Transfers", Cell::Count(transfers.run_count));
  outline.AddItem("Bytes Transferred", Cell::Count(transfers.bytes));

  outline.AddItem(TitleOf(MetricRole::kHostApiTime), Cell::Time(host_ns));
  outline.AddDetail("Program Build Time", Cell::Time(by_purpose[purpose::kBuild].host_ns));
  outline.AddDetail("Synchronization Time", Cell::Time(by_purpose[purpose::kSynchronization].host_ns));
}

// The tasks come with the longest on a device first.
void AddHottestKernels(const Profile& profile, const std::vector<ComputingTask>& tasks, Outline& outline) {
  std::vector<Row> rows;
  for (const auto& [keys, totals] : tasks) {
    const size_t launch_count = totals.durations_ns.size();
    const bool is_kernel = profile.LabelOf(totals.labels, label::kPurpose) == purpose::kCompute;
    if (!is_kernel || launch_count == 0) continue;

    rows.push_back({.cells = {keys.front(), LabelCell(profile, totals.labels, label::kGlobalSize),
                              Cell::Time(totals.device_ns), Cell::Time(totals.device_ns / launch_count),
                              Cell::Count(launch_count)}});
    if (rows.size() == kSummaryTableRows) break;
  }
  if (rows.empty()) return;

  std::vector<std::string> columns = {title::Of(DimensionId::kComputingTask), title::kWorkSize,
                                      title::kTotalTime, title::kAverageTime, title::kInstanceCount};
  outline.AddTable("Hottest Computing Tasks", Table::Of(std::move(columns), std::move(rows)));
}

}  // namespace

void AddDeviceSummary(const Profile& profile, const Query& query, Outline& outline) {
  if (!profile.FindMetric(MetricRole::kDeviceTime)) return;
  const std::vector<ComputingTask> tasks =
      GroupComputingTasks(profile, query, {&GetDimension(DimensionId::kComputingTask)});

  outline.AddSection("Devices");
  AddTotalsByPurpose(profile, tasks, outline);
  for (const auto& [name, busy_ns] : DeviceBusyTimes(profile)) {
    outline.AddItem(title::kDevice, Cell::Text(name));
    outline.AddDetail("Device Busy (%)", Cell::Share(busy_ns, profile.ElapsedNs()));
  }
  AddHottestKernels(profile, tasks, outline);
}

}  // namespace xprof
