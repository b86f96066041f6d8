// Turns a GPU's reports of its counters into values on the host's clock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpu/sampling/metric_stream.h"
#include "target/inject/abi/gpu_samples.h"

namespace xprof::tracer {

class CounterTally {
 public:
  static constexpr const char* kGroup = "ComputeBasic";

  // Nothing if the reports do not say how long they are, or have no counter that we know.
  static std::optional<CounterTally> ForMetrics(const std::vector<std::string>& names);

  // `read_ns` is when the driver gave the rows.
  void Add(const TileRows& tiles, uint64_t read_ns);
  bool empty() const { return reports_.empty(); }
  // Leaves out a value that is the same as the one before.
  std::vector<GpuCounterValue> Take();

 private:
  struct Report {
    uint64_t start_ns = 0;  // On the device's clock, which is the sum of the reports' lengths.
    std::map<MetricRole, double> values;
  };

  void AddReport(const std::vector<const MetricRow*>& rows_of_tiles);

  size_t length_column_ = 0;
  std::map<MetricRole, size_t> columns_;
  std::vector<Report> reports_;
  uint64_t device_ns_ = 0;
  // The host's time less the device's. No report is read before its end, so the least difference is the best.
  int64_t offset_ns_ = INT64_MAX;
  uint64_t last_time_ns_ = 0;
  std::map<MetricRole, int64_t> last_values_;
};

}  // namespace xprof::tracer
