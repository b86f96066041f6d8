#include "gpu/sampling/counter_tally.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace xprof::tracer {
namespace {

struct CounterNames {
  MetricRole role;
  std::array<const char*, 3> by_generation;  // Tiger Lake; Alchemist; Ponte Vecchio, Battlemage and later.
};

// The names are those of Intel's metrics-discovery.
constexpr CounterNames kCounterNames[] = {
    {MetricRole::kGpuActiveShare, {"EuActive", "XveActive", "XVE_ACTIVE"}},
    {MetricRole::kGpuStalledShare, {"EuStall", "XveStall", "XVE_STALL"}},
    {MetricRole::kGpuOccupancy, {"EuThreadOccupancy", "XveThreadOccupancy", "XVE_THREADS_OCCUPANCY_ALL"}},
    {MetricRole::kGpuFrequency,
     {"AvgGpuCoreFrequencyMHz", "AvgGpuCoreFrequencyMHz", "AvgGpuCoreFrequencyMHz"}},
    {MetricRole::kGpuMemoryReads, {"GtiReadThroughput", "GtiReadThroughput", "GPU_MEMORY_BYTE_READ"}},
    {MetricRole::kGpuMemoryWrites, {"GtiWriteThroughput", "GtiWriteThroughput", "GPU_MEMORY_BYTE_WRITE"}},
};

constexpr double kMillionthsOfWhole = 1e6;

// From the sum of what the tiles report, which is in percent, in MHz, or in bytes.
double InUnitOfRole(MetricRole role, double sum, size_t tile_count, double length_ns) {
  constexpr double kMillionthsPerPercent = 1e4;
  constexpr double kHertzPerMegahertz = 1e6;
  constexpr double kNsPerSecond = 1e9;

  const Unit unit = FindRole(role)->unit;
  if (unit == Unit::kBytesPerSecond) return sum * kNsPerSecond / length_ns;
  const double mean = sum / static_cast<double>(tile_count);
  return mean * (unit == Unit::kHertz ? kHertzPerMegahertz : kMillionthsPerPercent);
}

}  // namespace

std::optional<CounterTally> CounterTally::ForMetrics(const std::vector<std::string>& names) {
  const auto column_of = [&names](const char* name) {
    return static_cast<size_t>(std::find(names.begin(), names.end(), name) - names.begin());
  };

  CounterTally tally;
  tally.length_column_ = column_of("GpuTime");
  for (const CounterNames& counter : kCounterNames) {
    for (const char* name : counter.by_generation) {
      if (column_of(name) < names.size()) tally.columns_[counter.role] = column_of(name);
    }
  }
  if (tally.length_column_ == names.size() || tally.columns_.empty()) return std::nullopt;
  return tally;
}

// The tiles of one device report at the same rate, so their rows are taken side by side.
void CounterTally::Add(const TileRows& tiles, uint64_t read_ns) {
  if (tiles.empty() || tiles.front().empty()) return;
  for (size_t index = 0; index < tiles.front().size(); ++index) {
    std::vector<const MetricRow*> rows_of_tiles;
    for (const std::vector<MetricRow>& rows : tiles) {
      if (!rows.empty()) rows_of_tiles.push_back(&rows[std::min(index, rows.size() - 1)]);
    }
    AddReport(rows_of_tiles);
  }
  offset_ns_ = std::min(offset_ns_, static_cast<int64_t>(read_ns - device_ns_));
}

void CounterTally::AddReport(const std::vector<const MetricRow*>& rows_of_tiles) {
  const double length_ns = (*rows_of_tiles.front())[length_column_];
  if (length_ns < 1) return;

  Report& report = reports_.emplace_back();
  report.start_ns = device_ns_;
  device_ns_ += static_cast<uint64_t>(length_ns);
  for (const auto& [role, column] : columns_) {
    double sum = 0;
    for (const MetricRow* row : rows_of_tiles) sum += (*row)[column];
    report.values[role] = InUnitOfRole(role, sum, rows_of_tiles.size(), length_ns);
  }

  // No generation reports this share.
  const auto active = report.values.find(MetricRole::kGpuActiveShare);
  const auto stalled = report.values.find(MetricRole::kGpuStalledShare);
  if (active == report.values.end() || stalled == report.values.end()) return;
  report.values[MetricRole::kGpuIdleShare] =
      std::max(0.0, kMillionthsOfWhole - active->second - stalled->second);
}

// Each batch finds its own offset, so a drift or a lost report does not spoil the later ones.
std::vector<GpuCounterValue> CounterTally::Take() {
  std::vector<GpuCounterValue> values;
  for (const Report& report : reports_) {
    last_time_ns_ = std::max(last_time_ns_, report.start_ns + static_cast<uint64_t>(offset_ns_));
    for (const auto& [role, real_value] : report.values) {
      const int64_t value = std::llround(real_value);
      const auto [last, is_first] = last_values_.try_emplace(role, value);
      if (!is_first && last->second == value) continue;
      last->second = value;
      values.push_back({last_time_ns_, role, value});
    }
  }
  reports_.clear();
  offset_ns_ = INT64_MAX;
  return values;
}

}  // namespace xprof::tracer
