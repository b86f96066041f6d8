#include "host/report/grouping.h"

#include <algorithm>

#include "host/report/titles.h"

namespace xprof {
namespace {

void AddLevel(const Dimension& dimension, Grouping& grouping) {
  if (!WouldRepeatTitle(grouping, dimension)) grouping.push_back(&dimension);
}

}  // namespace

bool HasDimension(const Grouping& grouping, DimensionId id) {
  return std::ranges::count(grouping, id, &Dimension::id) > 0;
}

bool WouldRepeatTitle(const Grouping& grouping, const Dimension& dimension) {
  return std::ranges::count(grouping, dimension.header, &Dimension::header) > 0;
}

Grouping FlatGrouping(const ReportOptions& options) {
  Grouping grouping;
  for (const Dimension* dimension : options.group_by) {
    if (dimension->needs) AddLevel(GetDimension(*dimension->needs), grouping);
    AddLevel(*dimension, grouping);
  }
  if (grouping.empty()) grouping.push_back(&GetDimension(DimensionId::kFunction));
  return grouping;
}

Grouping TreeGrouping(const ReportOptions& options) {
  Grouping grouping = options.group_by;
  const bool ends_with_code = !grouping.empty() && grouping.back()->IsOfCode();
  if (!ends_with_code) grouping.push_back(&GetDimension(DimensionId::kFunction));
  return grouping;
}

Grouping FunctionDetails(const Grouping& grouping) {
  if (!HasDimension(grouping, DimensionId::kFunction)) return {};

  Grouping details;
  for (const DimensionId id : {DimensionId::kModule, DimensionId::kFunctionFull, DimensionId::kFunctionFile,
                               DimensionId::kFunctionStartAddress}) {
    const Dimension& detail = GetDimension(id);
    if (!WouldRepeatTitle(grouping, detail)) details.push_back(&detail);
  }
  return details;
}

void AppendTitles(const Grouping& dimensions, std::vector<std::string>& columns) {
  for (const Dimension* dimension : dimensions) columns.push_back(title::Of(*dimension));
}

std::string StackTitle(const Grouping& tree_grouping) {
  return title::Of(*tree_grouping.back()) + title::kStackSuffix;
}

void AppendDetails(const Grouping& details, const CallTree& calls, uint32_t node, Row& row) {
  for (const Dimension* detail : details) {
    if (calls.IsFrame(node)) {
      row.cells.push_back(detail->value(calls.tree.PlaceOf(node)));
    } else {
      const bool is_address = detail->id == DimensionId::kFunctionStartAddress;
      row.cells.push_back(Cell::Text(is_address ? "0" : kUnknownName));
    }
  }
}

}  // namespace xprof
