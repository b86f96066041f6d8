// The counters of the driver in scripted_level_zero.h: the group ComputeBasic, with one report for each real
// millisecond. A load of N makes the execution units N % active and N/2 % stalled, their occupancy N + 1 %,
// their clock 1,000 + N MHz, and has them read N and write 2N GB a second.
#pragma once

#include <level_zero/zet_api.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <map>

#include "scripted_level_zero.h"

namespace scripted_level_zero {

class Counters {
 public:
  static constexpr size_t kMetricCount = 8;
  static constexpr uint64_t kReportNs = 1000000;

  explicit Counters(size_t generation) : generation_(generation) {}

  const char* NameOf(size_t metric) const {
    constexpr std::array<std::array<const char*, kMetricCount>, 3> kNames = {{
        {"GpuTime", "GpuCoreClocks", "AvgGpuCoreFrequencyMHz", "EuActive", "EuStall", "EuThreadOccupancy",
         "GtiReadThroughput", "GtiWriteThroughput"},
        {"GpuTime", "GpuCoreClocks", "AvgGpuCoreFrequencyMHz", "XveActive", "XveStall", "XveThreadOccupancy",
         "GtiReadThroughput", "GtiWriteThroughput"},
        {"GpuTime", "GpuCoreClocks", "AvgGpuCoreFrequencyMHz", "XVE_ACTIVE", "XVE_STALL",
         "XVE_THREADS_OCCUPANCY_ALL", "GPU_MEMORY_BYTE_READ", "GPU_MEMORY_BYTE_WRITE"},
    }};
    return kNames.at(generation_).at(metric);
  }

  static std::array<zet_typed_value_t, kMetricCount> ValuesAt(uint8_t load) {
    const auto whole = [](uint64_t number) {
      return zet_typed_value_t{ZET_VALUE_TYPE_UINT64, {.ui64 = number}};
    };
    const auto real = [](float number) {
      return zet_typed_value_t{ZET_VALUE_TYPE_FLOAT32, {.fp32 = number}};
    };
    const uint64_t megahertz = 1000 + load;
    const float percent = load;
    return {whole(kReportNs),  whole(megahertz * 1000), whole(megahertz),        real(percent),
            real(percent / 2), real(percent + 1),       whole(load * kReportNs), whole(2 * kReportNs * load)};
  }

  void SetLoad(uint32_t load) { loads_[Now()] = static_cast<uint8_t>(load); }
  void Start() { next_report_ = Now(); }

  // A raw report is one byte, its load.
  size_t Read(uint8_t* reports, size_t room) {
    size_t count = 0;
    for (; count < room && next_report_ < Now(); ++count, ++next_report_) {
      reports[count] = std::prev(loads_.upper_bound(next_report_))->second;
    }
    return count;
  }

  Object group;
  std::array<Object, kMetricCount> metrics;
  bool is_active = false;

 private:
  using Milliseconds = std::chrono::milliseconds;

  static Milliseconds Now() {
    return std::chrono::duration_cast<Milliseconds>(std::chrono::steady_clock::now().time_since_epoch());
  }

  size_t generation_;
  std::map<Milliseconds, uint8_t> loads_ = {{Milliseconds::zero(), 0}};
  Milliseconds next_report_{};
};

// Null for a driver without them.
inline Counters* counters = nullptr;

// Each function below is the API's call of the same name.

inline ze_result_t MetricGroupGet(zet_device_handle_t, uint32_t* count, zet_metric_group_handle_t* groups) {
  if (counters == nullptr) return ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE;
  *count = 1;
  if (groups != nullptr) *groups = reinterpret_cast<zet_metric_group_handle_t>(&counters->group);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t MetricGroupGetProperties(zet_metric_group_handle_t,
                                            zet_metric_group_properties_t* properties) {
  (void)std::snprintf(properties->name, sizeof properties->name, "ComputeBasic");
  properties->samplingType = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED;
  properties->metricCount = Counters::kMetricCount;
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t MetricGet(zet_metric_group_handle_t, uint32_t* count, zet_metric_handle_t* metrics) {
  *count = Counters::kMetricCount;
  for (uint32_t index = 0; metrics != nullptr && index < *count; ++index) {
    metrics[index] = reinterpret_cast<zet_metric_handle_t>(&counters->metrics.at(index));
  }
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t MetricGetProperties(zet_metric_handle_t metric, zet_metric_properties_t* properties) {
  const char* name = counters->NameOf(&Use(metric) - counters->metrics.data());
  (void)std::snprintf(properties->name, sizeof properties->name, "%s", name);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t ContextActivateMetricGroups(zet_context_handle_t context, zet_device_handle_t,
                                               uint32_t count, zet_metric_group_handle_t*) {
  Use(context);
  counters->is_active = count > 0;
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t MetricStreamerOpen(zet_context_handle_t context, zet_device_handle_t,
                                      zet_metric_group_handle_t, zet_metric_streamer_desc_t* description,
                                      ze_event_handle_t, zet_metric_streamer_handle_t* streamer) {
  Require(counters->is_active, "a stream was opened for a group that is not active");
  description->samplingPeriod = Counters::kReportNs;
  counters->Start();
  Make(streamer, context);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t MetricStreamerReadData(zet_metric_streamer_handle_t streamer, uint32_t, size_t* size,
                                          uint8_t* raw) {
  Use(streamer);
  *size = counters->Read(raw, *size);
  return ZE_RESULT_SUCCESS;
}

inline ze_result_t MetricGroupCalculateMultipleMetricValues(zet_metric_group_handle_t,
                                                            zet_metric_group_calculation_type_t, size_t size,
                                                            const uint8_t* raw, uint32_t* set_count,
                                                            uint32_t* value_count, uint32_t* counts_of_sets,
                                                            zet_typed_value_t* values) {
  *set_count = 1;
  *value_count = size * Counters::kMetricCount;
  if (values == nullptr) return ZE_RESULT_SUCCESS;

  *counts_of_sets = *value_count;
  for (size_t report = 0; report < size; ++report) {
    const auto row = Counters::ValuesAt(raw[report]);
    values = std::copy(row.begin(), row.end(), values);
  }
  return ZE_RESULT_SUCCESS;
}

}  // namespace scripted_level_zero
