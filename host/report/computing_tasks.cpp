#include "host/report/computing_tasks.h"

#include <algorithm>
#include <charconv>

#include "host/query/device_tasks.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

struct Task {
  const Profile* profile;
  std::vector<Cell> keys;
  TaskTotals totals;

  size_t count() const { return totals.durations_ns.size(); }
  const std::string& Label(std::string_view key) const { return profile->LabelOf(totals.labels, key); }
  Cell Text(std::string_view key) const { return Label(key).empty() ? Cell() : Cell::Text(Label(key)); }
  Cell Duration(size_t rank) const { return Cell::Time(totals.durations_ns[rank]); }

  Cell Number(std::string_view key) const {
    uint64_t number = 0;
    const std::string& text = Label(key);
    return std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc()
               ? Cell::Count(number)
               : Cell();
  }
};

Cell Bandwidth(uint64_t bytes, uint64_t ns) {
  return bytes == 0 || ns == 0 ? Cell() : Cell::Ratio(static_cast<double>(bytes) / static_cast<double>(ns));
}

struct TaskColumn {
  const char* header;
  Cell (*value)(const Task&);
};

constexpr TaskColumn kColumns[] = {
    {"Work Size:Global", [](const Task& task) { return task.Text("global"); }},
    {"Work Size:Local", [](const Task& task) { return task.Text("local"); }},
    {"Computing Task:Total Time", [](const Task& task) { return Cell::Time(task.totals.device_ns); }},
    {"Computing Task:Average Time",
     [](const Task& task) { return Cell::Time(task.totals.device_ns / task.count()); }},
    {"Computing Task:Instance Count", [](const Task& task) { return Cell::Count(task.count()); }},
    {"Computing Task:SIMD Width", [](const Task& task) { return task.Number("simd-width"); }},
    {"Computing Task:SVM Usage Type", [](const Task&) { return Cell(); }},
    {"Computing Task:Spill Memory Size", [](const Task& task) { return task.Number("spill-memory"); }},
    {"Data Transferred:Size", [](const Task& task) { return Cell::Count(task.totals.bytes); }},
    {"Data Transferred:Bandwidth (GB/s)",
     [](const Task& task) { return Bandwidth(task.totals.bytes, task.totals.device_ns); }},
    {"Computing Task:Median Time",
     [](const Task& task) {
       return Cell::Time(
           (task.Duration((task.count() - 1) / 2).count + task.Duration(task.count() / 2).count) / 2);
     }},
    {"Computing Task:Min Time", [](const Task& task) { return task.Duration(0); }},
    {"Computing Task:Max Time", [](const Task& task) { return task.Duration(task.count() - 1); }},
    {"Computing Task:Queued Time", [](const Task& task) { return Cell::Time(task.totals.queued_ns); }},
    {"Computing Task:Private Memory Size", [](const Task& task) { return task.Number("private-memory"); }},
    {"Computing Task:Local Memory Size", [](const Task& task) { return task.Number("local-memory"); }},
    {"Host API Time", [](const Task& task) { return Cell::Time(task.totals.host_ns); }},
    {"Device", [](const Task& task) { return task.Text("device"); }},
    {"Build", [](const Task& task) { return task.Text("build"); }},
    {"Build Options", [](const Task& task) { return task.Text("options"); }},
};

// Longest on a device first.
std::vector<Task> GroupTasks(const Profile& profile, Query query,
                             const std::vector<const Dimension*>& grouping) {
  query.only_traced = true;
  const TracedMetrics metrics(profile);
  std::map<uint32_t, TaskTotals> by_leaf;
  const Groups groups = GroupSamples(profile, query, grouping, [&](uint32_t leaf, size_t index) {
    metrics.Add(profile, profile.samples[index], index, by_leaf[leaf]);
  });
  std::vector<Task> tasks;
  for (auto& [leaf, totals] : by_leaf) {
    std::ranges::sort(totals.durations_ns);
    tasks.push_back({&profile, groups.ValuesOf(leaf), std::move(totals)});
  }
  std::ranges::stable_sort(tasks, std::greater(), [](const Task& task) { return task.totals.device_ns; });
  return tasks;
}

}  // namespace

Table ComputingTaskTable(const Profile& profile, const Query& query,
                         const std::vector<const Dimension*>& grouping) {
  if (profile.FindMetric(kDeviceTimeName) == Profile::kNoMetric) {
    throw Error("this result holds no traced OpenCL or Level Zero call",
                "collect with -collect gpu-hotspots, and read its summary");
  }
  std::vector<std::string> columns;
  columns.reserve(grouping.size());
  for (const Dimension* dimension : grouping) columns.emplace_back(dimension->header);
  for (const TaskColumn& column : kColumns) columns.emplace_back(column.header);
  std::vector<Row> rows;
  for (const Task& task : GroupTasks(profile, query, grouping)) {
    if (task.count() == 0) continue;
    rows.push_back({task.keys, 0, task.totals.device_ns});
    for (const TaskColumn& column : kColumns) rows.back().cells.push_back(column.value(task));
  }
  Table table = Table::Of(std::move(columns), std::move(rows));
  table.key_count = grouping.size();
  return table;
}

void AddDeviceSummary(const Profile& profile, const Query& query, Outline& outline) {
  constexpr size_t kTopKernels = 5;
  if (profile.FindMetric(kDeviceTimeName) == Profile::kNoMetric) return;
  std::map<std::string, TaskTotals> by_purpose;
  uint64_t host_ns = 0;
  std::vector<Row> hottest;
  for (const Task& task : GroupTasks(profile, query, {&FindDimension("computing-task")})) {
    TaskTotals& sum = by_purpose[task.Label(kPurposeLabel)];
    sum.device_ns += task.totals.device_ns;
    sum.bytes += task.totals.bytes;
    sum.host_ns += task.totals.host_ns;
    sum.call_count += task.count();
    host_ns += task.totals.host_ns;
    if (task.count() == 0 || task.Label(kPurposeLabel) != kCompute || hottest.size() == kTopKernels) continue;
    hottest.push_back({{task.keys[0], task.Text("global"), Cell::Time(task.totals.device_ns),
                        Cell::Time(task.totals.device_ns / task.count()), Cell::Count(task.count())}});
  }
  outline.Add(0, "Devices");
  outline.Add(1, "Kernel Time", Cell::Time(by_purpose[kCompute].device_ns));
  outline.Add(1, "Kernel Launches", Cell::Count(by_purpose[kCompute].call_count));
  outline.Add(1, "Transfer Time", Cell::Time(by_purpose[kTransfer].device_ns));
  outline.Add(1, "Transfers", Cell::Count(by_purpose[kTransfer].call_count));
  outline.Add(1, "Bytes Transferred", Cell::Count(by_purpose[kTransfer].bytes));
  outline.Add(1, "Host API Time", Cell::Time(host_ns));
  outline.Add(2, "Program Build Time", Cell::Time(by_purpose[kBuild].host_ns));
  outline.Add(2, "Synchronization Time", Cell::Time(by_purpose[kSynchronization].host_ns));
  for (const auto& [device, busy_ns] : DeviceBusyNs(profile)) {
    outline.Add(1, "Device", Cell::Text(device));
    outline.Add(2, "Device Busy (%)", Cell::Share(busy_ns, profile.ElapsedNs()));
  }
  if (hottest.empty()) return;
  outline.AddTable("Hottest Computing Tasks",
                   Table::Of({"Computing Task", "Work Size", "Total Time", "Average Time", "Instance Count"},
                             std::move(hottest)));
}

}  // namespace xprof
