// The column groups that reports share.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/report/report.h"

namespace xprof {

// The columns of numbers in a report: metrics, then formulas.
class MetricColumns {
 public:
  enum class Kind : uint8_t {
    kFlat,
    kTree,    // What has call stacks.
    kLines,   // What is sampled at an instruction.
    kEvents,  // Events by their own names.
  };

  MetricColumns(const Profile& profile, const ReportOptions& options, Kind kind);

  // The metrics of the columns that -column leaves, or of all if it leaves none.
  const std::vector<size_t>& shown_metrics() const { return shown_metrics_; }
  const std::vector<std::string>& headers() const { return headers_; }
  // `values` has one for each of the profile's metrics.
  Cell Value(size_t column, std::span<const uint64_t> values) const;
  // As a percentage of `totals`, unless the column is a formula.
  Cell Share(size_t column, std::span<const uint64_t> values, std::span<const uint64_t> totals) const;
  void Append(std::span<const uint64_t> values, Row& row) const;

 private:
  const Profile* profile_;
  bool shows_percent_;
  size_t sorting_metric_;
  std::vector<std::string> headers_;
  std::vector<size_t> metrics_;
  std::vector<size_t> shown_metrics_;
};

// A table sorts by what it shows. So unless the user has named a metric, one that has no column here, or no
// samples, gives way to the first that has both.
ReportOptions SortedByShownMetric(const Profile& profile, ReportOptions options, MetricColumns::Kind kind);

std::string HeaderOf(const MetricInfo& metric);

// VTune ends a function's row with its module, full name, file and address. These are the ones that a
// grouping does not show already; none unless it tells functions apart.
std::vector<const Dimension*> FunctionDetails(const std::vector<const Dimension*>& grouping);

// The levels of a flat table.
std::vector<const Dimension*> FlatGrouping(const ReportOptions& options);
// The levels of a call tree: the last one names its frames.
std::vector<const Dimension*> TreeGrouping(const ReportOptions& options);
void AppendHeaders(const std::vector<const Dimension*>& dimensions, Table& table);
// VTune's placeholders stand in where the node is no frame.
void AppendDetails(const std::vector<const Dimension*>& details, const CallTree& calls, uint32_t node,
                   Row& row);

}  // namespace xprof
