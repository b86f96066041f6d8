// The columns that say what a row is: the levels of -group-by, and the details of a function.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/query/query.h"
#include "host/report/report_options.h"
#include "host/report/table.h"

namespace xprof {

// From the outermost level to the innermost.
using Grouping = std::vector<const Dimension*>;

bool HasDimension(const Grouping& grouping, DimensionId id);
// Some dimensions share a title, and a table cannot have two columns with one title.
bool WouldRepeatTitle(const Grouping& grouping, const Dimension& dimension);

// The levels of a flat table: those of -group-by, each after any that it needs, or else the function.
Grouping FlatGrouping(const ReportOptions& options);
// The levels of a call tree. The last one names its frames.
Grouping TreeGrouping(const ReportOptions& options);

// VTune ends a function's row with its module, full name, file and address. These are the ones that a
// grouping does not show already; none unless it tells functions apart.
Grouping FunctionDetails(const Grouping& grouping);

void AppendTitles(const Grouping& dimensions, std::vector<std::string>& columns);
// The title of the column that holds the frames of a tree.
std::string StackTitle(const Grouping& tree_grouping);
// VTune's placeholders stand in where the node is no frame.
void AppendDetails(const Grouping& details, const CallTree& calls, uint32_t node, Row& row);

}  // namespace xprof
