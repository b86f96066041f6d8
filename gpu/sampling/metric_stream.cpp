#include "gpu/sampling/metric_stream.h"

#include <algorithm>
#include <cstring>

#include "gpu/common/level_zero_info.h"

namespace xprof::tracer {
namespace {

double NumberOf(const zet_typed_value_t& typed) {
  switch (typed.type) {
    case ZET_VALUE_TYPE_UINT32:
      return typed.value.ui32;
    case ZET_VALUE_TYPE_UINT64:
      return static_cast<double>(typed.value.ui64);
    case ZET_VALUE_TYPE_FLOAT32:
      return typed.value.fp32;
    case ZET_VALUE_TYPE_FLOAT64:
      return typed.value.fp64;
    default:
      return 0;
  }
}

// A group of one name comes twice: for streams, and for queries around a command.
bool IsStreamedGroup(const LevelZeroCalls& ze, zet_metric_group_handle_t group, const char* name) {
  zet_metric_group_properties_t properties{ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES};
  if (ze.zetMetricGroupGetProperties(group, &properties) != ZE_RESULT_SUCCESS) return false;
  const bool is_streamed = (properties.samplingType & ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED) != 0;
  return is_streamed && std::strncmp(properties.name, name, sizeof properties.name) == 0;
}

std::string NameOfMetric(const LevelZeroCalls& ze, zet_metric_handle_t metric) {
  zet_metric_properties_t properties{ZET_STRUCTURE_TYPE_METRIC_PROPERTIES};
  ze.zetMetricGetProperties(metric, &properties);
  return {properties.name, strnlen(properties.name, sizeof properties.name)};
}

}  // namespace

std::unique_ptr<MetricStream> MetricStream::Open(const LevelZeroCalls& ze, const Request& request,
                                                 StreamFailure& failure) {
  std::unique_ptr<MetricStream> stream(new MetricStream(ze, request));
  std::optional<StreamFailure> outcome = stream->FindGroup();
  if (!outcome) outcome = stream->Start();
  if (!outcome) return stream;

  failure = *outcome;
  return nullptr;
}

MetricStream::~MetricStream() {
  if (streamer_ != nullptr) ze_.zetMetricStreamerClose(streamer_);
  if (!is_group_active_) return;
  ze_.zetContextActivateMetricGroups(request_.context, request_.device, /*count=*/0,
                                     /*phMetricGroups=*/nullptr);
}

// ZET_ENABLE_METRICS=1 would enable metrics in older drivers too. But where they cannot be had, that variable
// makes zeInit fail, and the app would lose its GPU.
std::optional<StreamFailure> MetricStream::FindGroup() {
  ze_result_t status = ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  if (ze_.zetDeviceEnableMetricsExp != nullptr) status = ze_.zetDeviceEnableMetricsExp(request_.device);
  const bool can_enable =
      status != ZE_RESULT_ERROR_UNSUPPORTED_FEATURE && status != ZE_RESULT_ERROR_UNINITIALIZED;

  const auto groups = ListHandles<zet_metric_group_handle_t>(ze_.zetMetricGroupGet, request_.device);
  if (groups.empty() || ze_.zetMetricGroupCalculateMultipleMetricValuesExp == nullptr) {
    return StreamFailure{StreamObstacle::kNotEnabled, status, can_enable};
  }

  for (zet_metric_group_handle_t group : groups) {
    if (IsStreamedGroup(ze_, group, request_.group)) group_ = group;
  }
  if (group_ == nullptr) return StreamFailure{StreamObstacle::kNoGroup};

  for (zet_metric_handle_t metric : ListHandles<zet_metric_handle_t>(ze_.zetMetricGet, group_)) {
    metric_names_.push_back(NameOfMetric(ze_, metric));
  }
  if (metric_names_.empty()) return StreamFailure{StreamObstacle::kNoGroup};
  return std::nullopt;
}

std::optional<StreamFailure> MetricStream::Start() {
  // It also sets the size of the device's buffer for counters.
  constexpr uint32_t kReportsPerNotice = 4096;
  constexpr size_t kRawBufferBytes = size_t{1} << 20;

  ze_result_t status =
      ze_.zetContextActivateMetricGroups(request_.context, request_.device, /*count=*/1, &group_);
  if (status != ZE_RESULT_SUCCESS) return StreamFailure{StreamObstacle::kRefused, status};
  is_group_active_ = true;

  zet_metric_streamer_desc_t description{ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC};
  description.notifyEveryNReports = kReportsPerNotice;
  description.samplingPeriod = request_.period_ns;
  zet_metric_streamer_handle_t streamer = nullptr;
  status = ze_.zetMetricStreamerOpen(request_.context, request_.device, group_, &description,
                                     /*hNotificationEvent=*/nullptr, &streamer);
  if (status != ZE_RESULT_SUCCESS) return StreamFailure{StreamObstacle::kRefused, status};

  streamer_ = streamer;
  raw_.resize(kRawBufferBytes);
  return std::nullopt;
}

TileRows MetricStream::Read() {
  // A device that writes faster than we decode must not keep us here for ever.
  constexpr int kMaxReads = 64;

  TileRows rows;
  for (int read = 0; read < kMaxReads; ++read) {
    size_t raw_bytes = raw_.size();
    if (!Check(ze_.zetMetricStreamerReadData(streamer_, UINT32_MAX, &raw_bytes, raw_.data()))) break;
    if (raw_bytes == 0) break;
    Decode(raw_bytes, rows);
  }
  return rows;
}

void MetricStream::Decode(size_t raw_bytes, TileRows& rows) {
  uint32_t tile_count = 0;
  uint32_t value_count = 0;
  const auto calculate = [&](uint32_t* counts_of_tiles, zet_typed_value_t* values) {
    return Check(ze_.zetMetricGroupCalculateMultipleMetricValuesExp(
        group_, ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES, raw_bytes, raw_.data(), &tile_count,
        &value_count, counts_of_tiles, values));
  };
  if (!calculate(nullptr, nullptr) || value_count == 0) return;
  std::vector<uint32_t> counts_of_tiles(tile_count);
  std::vector<zet_typed_value_t> values(value_count);
  if (!calculate(counts_of_tiles.data(), values.data())) return;

  if (rows.size() < counts_of_tiles.size()) rows.resize(counts_of_tiles.size());
  const size_t width = metric_names_.size();
  size_t next = 0;
  for (size_t tile = 0; tile < counts_of_tiles.size(); ++tile) {
    const size_t end = std::min(next + counts_of_tiles[tile], values.size());
    for (; next + width <= end; next += width) {
      MetricRow& row = rows[tile].emplace_back(width);
      for (size_t metric = 0; metric < width; ++metric) row[metric] = NumberOf(values[next + metric]);
    }
    next = end;
  }
}

// Returns whether the call has given data.
bool MetricStream::Check(ze_result_t status) {
  if (status != ZE_RESULT_SUCCESS) has_lost_data_ = true;
  return status == ZE_RESULT_SUCCESS || status == ZE_RESULT_WARNING_DROPPED_DATA;
}

}  // namespace xprof::tracer
