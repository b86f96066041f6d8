// The options that act on any table: which rows and columns it shows, and in what order.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/report/report.h"

namespace xprof {

using RowOf = std::function<Row(uint32_t item)>;

// Of items with these weights, which ones the cumulative threshold keeps.
std::vector<bool> WithinThreshold(const std::vector<uint64_t>& weights, const ReportOptions& options);
// Keeps the order of equal items, and so does nothing without -sort-asc or -sort-desc.
void SortItems(std::vector<uint32_t>& items, const RowOf& row_of, const std::vector<std::string>& columns,
               const ReportOptions& options);
// Threshold, order and limit together, for items that are heaviest first.
void ArrangeItems(std::vector<uint32_t>& items, const RowOf& row_of, const std::vector<std::string>& columns,
                  const ReportOptions& options);

// Whether -column, if it is given, lets a column of this name through.
bool IsColumnChosen(const std::string& header, const ReportOptions& options);
Table ChooseColumns(Table table, const ReportOptions& options);
// Applies all the options. A tree must have its threshold and order already.
Table Arrange(Table table, const ReportOptions& options);
// Arranges the table and writes it.
void Present(Table table, const ReportOptions& options, Output& out);

}  // namespace xprof
