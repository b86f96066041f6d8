#include "host/report/computing_tasks.h"

#include <charconv>
#include <memory>

#include "host/base/error.h"
#include "host/query/counters.h"
#include "host/report/gpu_counters.h"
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
  std::function<Cell(const TaskTotals&)> value;
};

// `time_ns` is asked only of a task that has durations.
template <typename TimeNs>
auto TimeColumn(TimeNs time_ns) {
  return [time_ns](const TaskTotals& totals) {
    if (!totals.durations_ns.empty()) return Cell::Time(time_ns(totals));
    return totals.untimed_count > 0 ? Cell::Unavailable() : Cell();
  };
}

Cell SimdWidthCell(const Profile& profile, const TaskTotals& totals) {
  Cell width = NumericLabelCell(profile, totals.labels, label::kSimdWidth);
  if (width.count > 0) return width;
  const bool is_kernel = profile.LabelOf(totals.labels, label::kPurpose) == purpose::kCompute;
  return is_kernel ? Cell::Unavailable() : Cell();
}

// A counter's value for a task is its mean over the times at which the task ran.
void AddCounterColumns(const Profile& profile, std::vector<TaskColumn>& columns) {
  for (const CounterColumn& counter : GpuCounterColumns(profile)) {
    const auto history = std::make_shared<CounterHistory>(profile, counter.metric);
    const auto mean = [&profile, counter, history](const TaskTotals& totals) {
      const uint32_t device = profile.label_sets[totals.labels].device;
      if (device == kNoDevice) return Cell();
      return counter.CellOf(history->MeanOver(profile.devices[device].track, totals.runs));
    };
    columns.push_back({counter.title, mean});
  }
}

void AddGpuSampleColumns(const Profile& profile, std::vector<TaskColumn>& columns) {
  for (size_t metric = 0; metric < profile.metrics.size(); ++metric) {
    if (!profile.metrics[metric].IsOfGpuInstructions()) continue;
    const auto count = [metric](const TaskTotals& totals) {
      const auto found = totals.gpu_samples.find(static_cast<MetricIndex>(metric));
      return Cell::Count(found != totals.gpu_samples.end() ? found->second : 0);
    };
    columns.push_back({profile.metrics[metric].name, count});
  }
}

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
      {InGroup(task, title::kTotalTime), TotalTimeCell},
      {InGroup(task, title::kAverageTime), AverageTimeCell},
      {InGroup(task, title::kInstanceCount),
       [](Totals totals) { return totals.RunCount() > 0 ? Cell::Count(totals.RunCount()) : Cell(); }},
      {InGroup(task, "SIMD Width"), [&profile](Totals totals) { return SimdWidthCell(profile, totals); }},
      // It is not measured, but scripts that count VTune's columns need it.
      {InGroup(task, "SVM Usage Type"), [](Totals /*totals*/) { return Cell(); }},
      {InGroup(task, "Spill Memory Size"), numeric_label(label::kSpillMemory)},
      {InGroup(transfer, "Size"), [](Totals totals) { return Cell::Count(totals.bytes); }},
      {InGroup(transfer, "Bandwidth (GB/s)"),
       [](Totals totals) { return GigabytesPerSecond(totals.bytes, totals.device_ns); }},
      {InGroup(task, "Median Time"),
       TimeColumn([](Totals totals) { return MedianOfSorted(totals.durations_ns); })},
      {InGroup(task, "Min Time"), TimeColumn([](Totals totals) { return totals.durations_ns.front(); })},
      {InGroup(task, "Max Time"), TimeColumn([](Totals totals) { return totals.durations_ns.back(); })},
      {InGroup(task, "Queued Time"), TimeColumn([](Totals totals) { return totals.queued_ns; })},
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

Cell TotalTimeCell(const TaskTotals& totals) {
  return TimeColumn(std::mem_fn(&TaskTotals::device_ns))(totals);
}

Cell AverageTimeCell(const TaskTotals& totals) {
  return TimeColumn([](const TaskTotals& timed) { return timed.device_ns / timed.durations_ns.size(); })(
      totals);
}

Table ComputingTaskTable(const Profile& profile, const Query& query, const Grouping& grouping) {
  if (!profile.FindMetric(MetricRole::kDeviceTime)) {
    throw Error("this result holds no traced OpenCL or Level Zero call",
                "collect with -collect gpu-hotspots, and read its summary");
  }

  std::vector<TaskColumn> columns = TaskColumns(profile);
  AddCounterColumns(profile, columns);
  AddGpuSampleColumns(profile, columns);
  std::vector<std::string> titles;
  AppendTitles(grouping, titles);
  for (const TaskColumn& column : columns) titles.push_back(column.title);

  std::vector<Row> rows;
  for (const auto& [keys, totals] : GroupComputingTasks(profile, query, grouping)) {
    // A call such as clFinish runs nothing on a device.
    if (totals.RunCount() == 0 && totals.gpu_samples.empty()) continue;
    Row row{.cells = keys, .weight = totals.device_ns};
    for (const TaskColumn& column : columns) row.cells.push_back(column.value(totals));
    rows.push_back(std::move(row));
  }

  Table table = Table::Of(std::move(titles), std::move(rows));
  table.key_count = grouping.size();
  return table;
}

}  // namespace xprof
