// The reports. A new one is a new file and a new row in report.cpp.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/query/query.h"
#include "host/report/output.h"
#include "host/report/writers.h"

namespace xprof {

struct SortKey {
  std::string column;
  bool is_ascending = false;
};

struct ReportOptions {
  Style style;
  Query query;
  bool is_metric_named = false;  // By the user. If not, a table may sort by another, which it shows.
  std::vector<const Dimension*> group_by;
  bool by_call_stack = false;  // The last level of -group-by, which is no dimension.
  std::string source_function;
  std::vector<std::string> columns;
  std::vector<SortKey> sort;
  size_t limit = SIZE_MAX;
  double threshold_percent = 100;
  bool shows_percent = false;
  bool shows_advice = true;
  bool includes_source = true;
  bool summary_has_warnings = true;  // False when they are printed beside it anyway.
};

using Write = void(const Profile&, const ReportOptions&, Output&);
using Compare = void(const Profile& first, const Profile& second, const ReportOptions&, Output&);

struct Report {
  enum class Shape : uint8_t { kTable, kOutline, kFile };
  std::string_view name;
  std::string_view help;
  Write* write;
  Compare* compare = nullptr;
  Shape shape = Shape::kTable;
  Detail detail = Detail::kSums;
};
std::span<const Report> Reports();

Write WriteSummary, WriteHotspots, WriteHardwareEvents, WriteSourceView, WriteTopDown, WriteCallStacks,
    WriteCallGraph, WriteImbalance, WriteFolded, WriteFlameGraph, WritePage, WritePprof, WriteChromeTrace,
    WriteSqlite;
Compare CompareSummaries, CompareHotspots, CompareTopDown, CompareFolded, CompareFlameGraphs, ComparePages;

}  // namespace xprof
