// The metrics that the events of a perf recording become, and the sums of their samples.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "host/import/recording_description.h"
#include "target/format/records.h"

namespace xprof {

// The first clock event becomes CPU time, and every other event a metric of its own name. perf's dummy event,
// which only carries mappings, becomes none.
class ImportedMetrics {
 public:
  // `events` must outlive this object.
  ImportedMetrics(const std::vector<RecordedEvent>& events, MetricIds& ids);

  // Adds a sample to its event's sums, and returns the id of the metric. Nothing if the event has none, or is
  // null.
  std::optional<uint32_t> CountSample(const RecordedEvent* event, uint64_t weight);

  // In the order of the events. perf varies the period as it goes, so each has the mean weight of the samples
  // counted so far.
  std::vector<MetricRecord> Metrics() const;
  std::vector<TotalRecord> Totals() const;

 private:
  struct Sums {
    MetricRecord metric;
    uint64_t weight = 0;
    uint64_t sample_count = 0;
  };

  // The keys point into one array, so their order is that of the events.
  std::map<const RecordedEvent*, Sums> sums_;
};

}  // namespace xprof
