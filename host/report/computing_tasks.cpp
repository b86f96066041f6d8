#include "host/report/computing_tasks.h"

#include <charconv>

#include "host/base/error.h"
#include "host/query/device_tasks.h"
#include "host/report/titles.h"
#include "target/format/labels.h"

namespace xprof {
namespace {

// VTune puts most columns of this table into groups, whose title goes before the column's own.
std::string InGroup(const std::string& group, const char* column) { return group + ":" + column; }

Cell NumericLabelCell(const Profile& profile, uint32_t labels, std::string_view key) {
  const std::string& text = profile.LabelOf(labels, key);
  uint64_t number = 0;
  const std::from_chars_result parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  return parsed.ec == std::errc() ? Cell::Count(number) : Cell();
}

// A byte per nanosecond is a gigabyte per second.
Cell GigabytesPerSecond(uint64_t bytes, uint64_t ns) {
  if (bytes == 0 || ns == 0) return {};
  return Cell::Ratio(static_cast<double>(bytes) / static_cast<double>(ns));
}

uint64_t MedianOfSorted(const std::vector<uint64_t>& values) {
  const uint64_t lower = values[(values.size() - 1) / 2];
  const uint64_t upper = values[values.size() / 2];
  return (lower + upper) / 2;
}

struct TaskColumn {
  std::string title;
  std::function<Cell(const TaskTotals&)> value;  // Of a task that ran on a device at least once.
};

// VTune's columns come first, in its order.
std::vector<TaskColumn> TaskColumns(const Profile& profile) {
  using Totals = const TaskTotals&;
  const auto text_label = [&profile](const char* key) {
    return [&profile, key](Totals totals) { return LabelCell(profile, totals.labels, key); };
  };
  const auto numeric_label = [&profile](const char* key) {
    return [&profile, key](Totals totals) { return NumericLabelCell(profile, totals.labels, key); };
  };
  const std::string task = title::Of(DimensionId::kComputingTask);
  const std::string transfer = TitleOf(MetricRole::kTransferBytes);

  return {
      {InGroup(title::kWorkSize, "Global"), text_label(label::kGlobalSize)},
      {InGroup(title::kWorkSize, "Local"), text_label(label::kLocalSize)},
      {InGroup(task, title::kTotalTime), [](Totals totals) { return Cell::Time(totals.device_ns); }},
      {InGroup(task, title::kAverageTime),
       [](Totals totals) { return Cell::Time(totals.device_ns / totals.durations_ns.size()); }},
      {InGroup(task, title::kInstanceCount),
       [](Totals totals) { return Cell::Count(totals.durations_ns.size()); }},
      {InGroup(task, "SIMD Width"), numeric_label(label::kSimdWidth)},
      // It is not measured, but scripts that count VTune's columns need it.
      {InGroup(task, "SVM Usage Type"), [](Totals /*totals*/) { return Cell(); }},
      {InGroup(task, "Spill Memory Size"), numeric_label(label::kSpillMemory)},
      {InGroup(transfer, "Size"), [](Totals totals) { return Cell::Count(totals.bytes); }},
      {InGroup(transfer, "Bandwidth (GB/s)"),
       [](Totals totals) { return GigabytesPerSecond(totals.bytes, totals.device_ns); }},
      {InGroup(task, "Median Time"),
       [](Totals totals) { return Cell::Time(MedianOfSorted(totals.durations_ns)); }},
      {InGroup(task, "Min Time"), [](Totals totals) { return Cell::Time(totals.durations_ns.front()); }},
      {InGroup(task, "Max Time"), [](Totals totals) { return Cell::Time(totals.durations_ns.back()); }},
      {InGroup(task, "Queued Time"), [](Totals totals) { return Cell::Time(totals.queued_ns); }},
      {InGroup(task, "Private Memory Size"), numeric_label(label::kPrivateMemory)},
      {InGroup(task, "Local Memory Size"), numeric_label(label::kLocalMemory)},
      {TitleOf(MetricRole::kHostApiTime), [](Totals totals) { return Cell::Time(totals.host_ns); }},
      {title::kDevice, text_label(label::kDevice)},
      {"Build", text_label(label::kBuild)},
      {"Build Options", text_label(label::kBuildOptions)},
  };
}

}  // namespace

Cell LabelCell(const Profile& profile, uint32_t labels, std::string_view key) {
  const std::string& value = profile.LabelOf(labels, key);
  return value.empty() ? Cell() : Cell::Text(value);
}

Table ComputingTaskTable(const Profile& profile, const Query& query, const Grouping& grouping) {
  if (!profile.FindMetric(MetricRole::kDeviceTime)) {
    throw Error("this result holds no traced OpenCL or Level Zero call",
                "collect with -collect gpu-hotspots, and read its summary");
  }

  const std::vector<TaskColumn> columns = TaskColumns(profile);
  std::vector<std::string> titles;
  AppendTitles(grouping, titles);
  for (const TaskColumn& column : columns) titles.push_back(column.title);

  std::vector<Row> rows;
  for (const auto& [keys, totals] : GroupComputingTasks(profile, query, grouping)) {
    // A call such as clFinish runs nothing on a device.
    if (totals.durations_ns.empty()) continue;
    Row row{.cells = keys, .weight = totals.device_ns};
    for (const TaskColumn& column : columns) row.cells.push_back(column.value(totals));
    rows.push_back(std::move(row));
  }

  Table table = Table::Of(std::move(titles), std::move(rows));
  table.key_count = grouping.size();
  return table;
}

}  // namespace xprof
