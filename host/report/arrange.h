// The options that act on any table: which rows and columns it shows, and in what order.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "host/report/output.h"
#include "host/report/report_options.h"
#include "host/report/table.h"

namespace xprof {

// Applies the threshold, the order, the choice of columns and the limit. A tree must have its threshold and
// its order already, since they apply among siblings.
Table Arrange(Table table, const ReportOptions& options);
void ArrangeAndWrite(Table table, const ReportOptions& options, Output& out);

// The rest is for reports that arrange items which are more than a row, such as a node with its subtree or a
// function with its callers. An item is a number of the report's own, and sorts by the row that heads it.
using RowOfItem = std::function<Row(uint32_t item)>;

// The items 0 to count - 1.
std::vector<uint32_t> AllItems(size_t count);

// Which of the items with these weights -cumulative-threshold-percent keeps.
std::vector<bool> WithinThreshold(const std::vector<uint64_t>& weights, const ReportOptions& options);
// Keeps the order of equal items, and so does nothing without -sort-asc or -sort-desc.
void SortItems(std::vector<uint32_t>& items, const RowOfItem& row_of, const std::vector<std::string>& columns,
               const ReportOptions& options);
// The threshold, the order and the limit together, for items that come heaviest first.
void ArrangeItems(std::vector<uint32_t>& items, const RowOfItem& row_of,
                  const std::vector<std::string>& columns, const ReportOptions& options);

// Whether -column, if it is given, lets a column of this title through.
bool IsColumnChosen(const std::string& column, const ReportOptions& options);
// Whether a word of -column or of a sort names this one of the table's last columns, and no older column. A
// script that chose its columns before they came thus still gets just those.
bool AsksForLastColumn(const Table& table, size_t column, const ReportOptions& options);
// Applies -column. Throws a usage error if that or a sort key names no column.
Table ChooseColumns(Table table, const ReportOptions& options);

}  // namespace xprof
