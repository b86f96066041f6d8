// The metrics of a profile, with their totals over all streams.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "target/format/metrics.h"

namespace xprof {

// A metric's place among the profile's. The ids that streams give their metrics end at the loader.
using MetricIndex = uint16_t;

// Each node of a query's tree has a value for every metric, so a stream must not declare any number of them.
constexpr size_t kMaxMetrics = 1024;

// The title of a column of event counts. The column of one event adds a colon and the name of the event.
constexpr const char* kEventCountTitle = "Hardware Event Count";

struct MetricInfo : MetricRecord {
  uint64_t counted = 0;  // The exact total, which includes what no sample covers. Scaled, like the weights.
  uint64_t sampled = 0;  // The sum of its samples' weights.
  uint64_t sample_count = 0;
  uint64_t enabled_ns = 0;
  uint64_t running_ns = 0;   // Less than `enabled_ns` for an event that was multiplexed.
  bool had_samples = false;  // Before any selection.

  // Multiplexing never put the event on a counter.
  bool NeverRan() const { return enabled_ns > 0 && running_ns == 0; }
  bool HasColumn() const { return kind == MetricKind::kOrdinary || kind == MetricKind::kPerFunction; }

  std::string ColumnTitle() const;
  // The title that an event has in a report of events, even if it has another elsewhere.
  std::string EventColumnTitle() const;
};

// Whether two streams, or two results, mean the same metric by these.
bool AreSameMetric(const MetricRecord& first, const MetricRecord& second);

// Adds the formula unless the list has one of that name, or is full.
void AddFormulaOnce(const FormulaRecord& formula, std::vector<FormulaRecord>& formulas);

// The formulas of the targets that have one kind of CPU.
struct FormulaSet {
  std::vector<FormulaRecord> formulas;
  // A metric with no column. Queries count in it the samples of those targets, which tells for each row whose
  // formulas apply.
  MetricIndex presence = 0;

  // Null when these targets do not define it.
  const FormulaRecord* Find(const std::string& name) const;
};

// Whether both give the same value. Null stands for a formula that a target does not define.
bool AreSameFormula(const FormulaRecord* first, const FormulaRecord* second);

}  // namespace xprof
