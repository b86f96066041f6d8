// The table of what ran on devices: kernels and transfers.
#pragma once

#include <cstdint>
#include <string_view>

#include "host/query/device_tasks.h"
#include "host/query/query.h"
#include "host/report/grouping.h"
#include "host/report/table.h"

namespace xprof {

// `grouping` includes computing-task. Throws an Error if the result has nothing that was traced.
Table ComputingTaskTable(const Profile& profile, const Query& query, const Grouping& grouping);

// The value of a label; an empty cell if the set lacks it.
Cell LabelCell(const Profile& profile, uint32_t labels, std::string_view key);

// Both are "unavailable" for a task that ran only without times.
Cell TotalTimeCell(const TaskTotals& totals);
Cell AverageTimeCell(const TaskTotals& totals);

}  // namespace xprof
