// A GPU's counters as columns and cells, and the report of them over time.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/model/profile.h"
#include "host/query/cell.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

struct CounterColumn {
  // The value is in the metric's unit. The cell is empty without one.
  Cell CellOf(std::optional<double> value) const;

  MetricIndex metric = 0;
  std::string title;
  double units_per_shown_unit = 1;
  bool is_percent = false;
};

// Those that the profile has, in VTune's order.
std::vector<CounterColumn> GpuCounterColumns(const Profile& profile);

// One row for each moment at which any counter of a device changed.
void WriteGpuCounters(const Profile& profile, const ReportOptions& options, Output& out);

}  // namespace xprof
