// What the command line says about a report. Each report heeds the options that make sense for it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/query/query.h"
#include "host/report/style.h"

namespace xprof {

struct SortKey {
  std::string column;  // As the user typed it; any part of a title will do.
  bool is_ascending = false;
};

struct ReportOptions {
  static constexpr size_t kNoLimit = SIZE_MAX;

  Style style;
  Query query;
  bool is_metric_named = false;  // If the user named none, a table may sort by another, which it shows.
  std::vector<const Dimension*> group_by;
  bool by_call_stack = false;        // -group-by ends in callstack, which is no dimension.
  std::string source_function;       // Of -source-object.
  std::vector<std::string> columns;  // Of -column; empty for all.
  std::vector<SortKey> sort;         // The first key decides first.
  size_t limit = kNoLimit;
  double threshold_percent = 100;  // The heaviest rows that make up this share are shown.
  bool shows_percent = false;
  bool shows_advice = true;
  bool includes_source = true;
  bool summary_has_warnings = true;  // False when they are printed beside it anyway.

  bool HasThreshold() const { return threshold_percent < 100; }
};

}  // namespace xprof
