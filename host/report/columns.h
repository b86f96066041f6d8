// The columns of numbers that reports share: a profile's metrics, and then its formulas.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "host/model/profile.h"
#include "host/report/report_options.h"
#include "host/report/table.h"

namespace xprof {

// Which metrics a table has columns for.
enum class MetricChoice : uint8_t {
  kAll,
  kWithStacks,  // For trees. Call counts, say, are known only for a whole function.
  kSampled,     // For lines and instructions, at which nothing else is taken.
  kEvents,      // Events under their own names, and no formulas. All metrics if there is no event.
};

// Refers to the profile, which must outlive it. Every `values` has one number for each of its metrics.
class MetricColumns {
 public:
  MetricColumns(const Profile& profile, const ReportOptions& options, MetricChoice choice);

  const std::vector<std::string>& titles() const { return titles_; }
  // The metrics of the columns that -column leaves, or of all if it leaves none.
  const std::vector<size_t>& shown_metrics() const { return shown_metrics_; }

  Cell Value(size_t column, std::span<const uint64_t> values) const;
  // As a percentage of `totals`. A formula has its value instead.
  Cell Share(size_t column, std::span<const uint64_t> values, std::span<const uint64_t> totals) const;
  // Appends the value of every column, and gives the row the weight of the metric that sorts.
  void Append(std::span<const uint64_t> values, Row& row) const;

  // The column of the sorting metric together with all that is called.
  std::string InclusiveTitle() const;
  Cell InclusiveValue(uint64_t weight) const;

 private:
  bool IsFormula(size_t column) const { return column >= metrics_.size(); }

  const Profile* profile_;
  bool shows_percent_;
  size_t sorting_metric_;
  std::vector<std::string> titles_;
  std::vector<size_t> metrics_;  // Of the first columns.
  std::vector<size_t> shown_metrics_;
};

// A table sorts by what it shows. So unless the user has named a metric, one that has no column here, or no
// samples, gives way to the first that has both.
ReportOptions SortedByShownMetric(const Profile& profile, ReportOptions options, MetricChoice choice);

}  // namespace xprof
