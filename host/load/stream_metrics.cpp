#include "host/load/stream_metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "host/model/escaped_time.h"

namespace xprof {
namespace {

MetricRecord StandInMetric(uint32_t id) {
  // The true period is lost. Any period at all marks the metric as sampled.
  if (id == kCpuTimeMetric) return MakeMetric(MetricRole::kCpuTime, id, /*period=*/1);
  return {.id = id, .name = fmt::format("[Unknown metric {}]", id), .unit = Unit::kEvents};
}

// A multiplexed event stands for the time in which it was off the counters, too.
double MultiplexingScale(const TotalRecord& total) {
  const bool was_multiplexed = total.running_ns > 0 && total.running_ns < total.enabled_ns;
  if (!was_multiplexed) return 1;
  return static_cast<double>(total.enabled_ns) / static_cast<double>(total.running_ns);
}

uint64_t Scaled(uint64_t value, double scale) {
  constexpr double kLargestValue = 1e19;  // It still fits 64 bits.
  if (scale == 1) return value;           // A double would round a large value.
  return static_cast<uint64_t>(std::min(static_cast<double>(value) * scale, kLargestValue));
}

}  // namespace

void StreamMetrics::Take(const MetricRecord& record) {
  stream_.has_metrics = true;
  const std::optional<MetricIndex> metric = builder_.AddMetric(record);
  if (!metric) return;
  by_id_.Insert(record.id).first = *metric;
  stream_.totals[*metric].period = record.period;
}

void StreamMetrics::Take(const TotalRecord& record) {
  if (const std::optional<MetricIndex> metric = MetricOf(record.metric)) totals_[*metric] = record;
}

void StreamMetrics::Take(const FormulaRecord& record) {
  AddFormulaOnce(record, stream_.formulas);
  builder_.AddFormula(record);
}

std::optional<MetricIndex> StreamMetrics::MetricOf(uint32_t id) {
  const MetricIndex* found = by_id_.Find(id);
  if (found == nullptr) {
    Take(StandInMetric(id));
    found = by_id_.Find(id);
  }
  if (found == nullptr) return std::nullopt;
  return *found;
}

std::optional<MetricIndex> StreamMetrics::MetricWith(MetricRole role) {
  if (const std::optional<MetricIndex> known = profile_.FindMetric(role)) return known;
  return builder_.AddMetric(MakeMetric(role, /*id=*/0));
}

void StreamMetrics::AddUp(size_t first_sample) {
  std::vector<double> scales(profile_.metrics.size(), 1);
  for (const auto& [index, total] : totals_) {
    scales[index] = MultiplexingScale(total);
    const uint64_t counted = Scaled(total.total, scales[index]);
    stream_.totals[index].counted = counted;
    MetricInfo& metric = profile_.metrics[index];
    metric.counted += counted;
    metric.enabled_ns += total.enabled_ns;
    metric.running_ns += total.running_ns;
  }

  std::vector<uint64_t> sampled(profile_.metrics.size());
  const auto first = profile_.samples.begin() + static_cast<ptrdiff_t>(first_sample);
  for (auto next = first; next != profile_.samples.end(); ++next) {
    Sample& sample = *next;
    sample.weight = Scaled(sample.weight, scales[sample.metric]);
    MetricInfo& metric = profile_.metrics[sample.metric];
    metric.sampled += sample.weight;
    metric.sample_count += sample.count;
    metric.had_samples = true;
    sampled[sample.metric] += sample.weight;
  }
  for (auto& [index, total] : stream_.totals) total.sampled = sampled[index];
  AddEscapedTime();
}

// The events' total lacks the time that escaped them, which therefore would not even show as unsampled. The
// ptrace driver's total is the kernel's own account, and has that time already.
void StreamMetrics::AddEscapedTime() {
  const std::optional<MetricIndex> cpu_time = profile_.FindMetric(MetricRole::kCpuTime);
  if (!cpu_time || !totals_.contains(*cpu_time)) return;

  StreamTotal& own = stream_.totals[*cpu_time];
  stream_.escaped_ns =
      EscapedNs(stream_, {.counted_ns = totals_[*cpu_time].total, .sampled_ns = own.sampled});
  if (stream_.IsSampledByPtrace()) return;
  own.counted += stream_.escaped_ns;
  profile_.metrics[*cpu_time].counted += stream_.escaped_ns;
}

}  // namespace xprof
