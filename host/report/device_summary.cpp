#include "host/report/device_summary.h"

#include <map>

#include "host/model/device_activity.h"
#include "host/query/counters.h"
#include "host/report/computing_tasks.h"
#include "host/report/device_advice.h"
#include "host/report/gpu_counters.h"
#include "host/report/titles.h"
#include "host/report/top_hotspots.h"
#include "target/format/labels.h"

namespace xprof {
namespace {

struct PurposeTotals {
  Cell DeviceTime() const {
    return run_count > 0 && timed_count == 0 ? Cell::Unavailable() : Cell::Time(device_ns);
  }

  uint64_t device_ns = 0;
  uint64_t host_ns = 0;
  uint64_t bytes = 0;
  uint64_t run_count = 0;  // On a device.
  uint64_t timed_count = 0;
};

void AddTotalsByPurpose(const Profile& profile, const std::vector<ComputingTask>& tasks, Outline& outline) {
  std::map<std::string, PurposeTotals> by_purpose;
  uint64_t host_ns = 0;
  for (const ComputingTask& task : tasks) {
    PurposeTotals& sum = by_purpose[profile.LabelOf(task.totals.labels, label::kPurpose)];
    sum.device_ns += task.totals.device_ns;
    sum.host_ns += task.totals.host_ns;
    sum.bytes += task.totals.bytes;
    sum.run_count += task.totals.RunCount();
    sum.timed_count += task.totals.durations_ns.size();
    host_ns += task.totals.host_ns;
  }

  const PurposeTotals& kernels = by_purpose[purpose::kCompute];
  outline.AddItem("Kernel Time", kernels.DeviceTime());
  outline.AddItem("Kernel Launches", Cell::Count(kernels.run_count));

  const PurposeTotals& transfers = by_purpose[purpose::kTransfer];
  outline.AddItem("Transfer Time", transfers.DeviceTime());
  outline.AddItem("Transfers", Cell::Count(transfers.run_count));
  outline.AddItem("Bytes Transferred", Cell::Count(transfers.bytes));

  const PurposeTotals& batches = by_purpose[purpose::kBatch];
  if (batches.run_count > 0) outline.AddItem("Batch Time", batches.DeviceTime());

  outline.AddItem(TitleOf(MetricRole::kHostApiTime), Cell::Time(host_ns));
  outline.AddDetail("Program Build Time", Cell::Time(by_purpose[purpose::kBuild].host_ns));
  outline.AddDetail("Synchronization Time", Cell::Time(by_purpose[purpose::kSynchronization].host_ns));
}

void AddDevice(const Profile& profile, const DeviceActivity& activity, Outline& outline) {
  const auto add_share = [&](const char* name, uint64_t part_ns) {
    outline.AddDetail(name,
                      activity.is_known ? Cell::Share(part_ns, activity.observed_ns) : Cell::Unavailable());
  };

  const DeviceInfo& device = profile.devices[activity.device];
  outline.AddItem(title::kDevice, Cell::Text(device.name));
  add_share("Device Busy (%)", activity.BusyNs());
  add_share("Kernels (%)", activity.kernels.LengthNs());
  add_share("Transfers Alone (%)", activity.exposed_transfers.LengthNs());
  add_share("Device Idle (%)", activity.idle.LengthNs());
  outline.AddDetail(TitleOf(MetricRole::kDeviceIdleTime),
                    activity.is_known ? Cell::Time(activity.idle.LengthNs()) : Cell::Unavailable());

  // Over the whole run they would mostly repeat how long the device was idle.
  for (const CounterColumn& counter : GpuCounterColumns(profile)) {
    const CounterHistory history(profile, counter.metric);
    const Cell mean = counter.CellOf(history.MeanOver(device.track, activity.kernels.ranges()));
    if (mean.IsNumber()) outline.AddDetail(counter.title, mean);
  }
}

// The tasks come with the longest on a device first.
void AddHottestKernels(const Profile& profile, const std::vector<ComputingTask>& tasks, Outline& outline) {
  std::vector<Row> rows;
  for (const auto& [keys, totals] : tasks) {
    const size_t launch_count = totals.RunCount();
    const bool is_kernel = profile.LabelOf(totals.labels, label::kPurpose) == purpose::kCompute;
    if (!is_kernel || launch_count == 0) continue;

    rows.push_back({.cells = {keys.front(), LabelCell(profile, totals.labels, label::kGlobalSize),
                              TotalTimeCell(totals), AverageTimeCell(totals), Cell::Count(launch_count)}});
    if (rows.size() == kSummaryTableRows) break;
  }
  if (rows.empty()) return;

  std::vector<std::string> columns = {title::Of(DimensionId::kComputingTask), title::kWorkSize,
                                      title::kTotalTime, title::kAverageTime, title::kInstanceCount};
  outline.AddTable("Hottest Computing Tasks", Table::Of(std::move(columns), std::move(rows)));
}

}  // namespace

void AddDeviceSummary(const Profile& profile, const ReportOptions& options, Outline& outline) {
  if (!profile.FindMetric(MetricRole::kDeviceTime)) return;
  const std::vector<ComputingTask> tasks =
      GroupComputingTasks(profile, options.query, {&GetDimension(DimensionId::kComputingTask)});

  outline.AddSection("Devices");
  AddTotalsByPurpose(profile, tasks, outline);
  const std::vector<DeviceActivity> activities = DeviceActivities(profile);
  for (const DeviceActivity& activity : activities) AddDevice(profile, activity, outline);
  for (std::string& advice : AdviceOnDevices(profile, activities, tasks)) {
    if (options.shows_advice) outline.AddNotice(Outline::Role::kAdvice, std::move(advice));
  }
  AddHottestKernels(profile, tasks, outline);
}

void AddCausesOfIdleTime(const Profile& profile, ReportOptions options, Outline& outline) {
  const std::optional<MetricIndex> idle_time = profile.FindMetric(MetricRole::kDeviceIdleTime);
  if (!idle_time || profile.metrics[*idle_time].sampled == 0) return;
  options.query.metric = *idle_time;
  outline.AddTable("Host While Devices Were Idle", TopHotspots(profile, options));
}

}  // namespace xprof
