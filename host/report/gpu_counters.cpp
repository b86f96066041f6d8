#include "host/report/gpu_counters.h"

#include <algorithm>
#include <map>
#include <utility>

#include "host/base/console.h"
#include "host/query/counters.h"
#include "host/report/arrange.h"
#include "host/report/titles.h"

namespace xprof {
namespace {

struct ShownCounter {
  MetricRole role;
  const char* title;
  double units_per_shown_unit;
};

constexpr double kMillionthsInPercent = 1e4;
constexpr double kHertzInMegahertz = 1e6;
constexpr double kBytesInGigabyte = 1e9;

// Scripts read VTune's titles, which say XVE whatever the generation calls its execution units.
constexpr ShownCounter kShownCounters[] = {
    {MetricRole::kGpuActiveShare, "XVE Array:Active(%)", kMillionthsInPercent},
    {MetricRole::kGpuStalledShare, "XVE Array:Stalled(%)", kMillionthsInPercent},
    {MetricRole::kGpuIdleShare, "XVE Array:Idle(%)", kMillionthsInPercent},
    {MetricRole::kGpuOccupancy, "XVE Threads Occupancy(%)", kMillionthsInPercent},
    {MetricRole::kGpuFrequency, "GPU Frequency (MHz)", kHertzInMegahertz},
    {MetricRole::kGpuMemoryReads, "GPU Memory Bandwidth (GB/s):Read", kBytesInGigabyte},
    {MetricRole::kGpuMemoryWrites, "GPU Memory Bandwidth (GB/s):Write", kBytesInGigabyte},
};

// The moments at which a counter changed, each with the track of its device.
std::vector<std::pair<uint64_t, uint32_t>> MomentsOfChange(const Profile& profile) {
  std::vector<std::pair<uint64_t, uint32_t>> moments;
  for (const CounterReading& reading : profile.counters) {
    const uint64_t time_ns = profile.streams[reading.stream].ToResultClock(reading.time_ns);
    if (time_ns >= profile.time_range.until_ns || profile.tracks[reading.track].device == kNoDevice) continue;
    // What holds at the start of the time range is shown there.
    moments.emplace_back(std::max(time_ns, profile.time_range.from_ns), reading.track);
  }
  std::ranges::sort(moments);
  moments.erase(std::unique(moments.begin(), moments.end()), moments.end());
  return moments;
}

}  // namespace

Cell CounterColumn::CellOf(std::optional<double> value) const {
  if (!value) return {};
  const double shown = *value / units_per_shown_unit;
  return is_percent ? Cell::Percent(shown) : Cell::Ratio(shown);
}

std::vector<CounterColumn> GpuCounterColumns(const Profile& profile) {
  std::vector<CounterColumn> columns;
  for (const ShownCounter& shown : kShownCounters) {
    const std::optional<MetricIndex> metric = profile.FindMetric(shown.role);
    if (!metric) continue;
    columns.push_back({.metric = *metric,
                       .title = shown.title,
                       .units_per_shown_unit = shown.units_per_shown_unit,
                       .is_percent = FindRole(shown.role)->unit == Unit::kMillionths});
  }
  return columns;
}

void WriteGpuCounters(const Profile& profile, const ReportOptions& options, Output& out) {
  const std::vector<CounterColumn> columns = GpuCounterColumns(profile);
  if (columns.empty()) {
    Warn(
        "This result holds no counters of a GPU. Collect with -collect gpu-hotspots -knob "
        "gpu-profiling-mode=characterization, and read its summary.");
  }

  Table table{.columns = {title::kTime, title::kDevice}, .key_count = 2};
  std::vector<CounterHistory> histories;
  for (const CounterColumn& column : columns) {
    table.columns.push_back(column.title);
    histories.emplace_back(profile, column.metric);
  }

  const auto moments = MomentsOfChange(profile);
  table.rows = [&](const RowSink& sink) {
    for (const auto& [time_ns, track] : moments) {
      Row row{.cells = {Cell::Time(time_ns), Cell::Text(profile.devices[profile.tracks[track].device].name)}};
      for (size_t index = 0; index < columns.size(); ++index) {
        row.cells.push_back(
            columns[index].CellOf(histories[index].MeanOver(track, {{time_ns, time_ns + 1}})));
      }
      if (!sink(row)) return;
    }
  };
  ArrangeAndWrite(table, options, out);
}

}  // namespace xprof
