// What ran on devices.
#pragma once

#include "host/report/outline.h"
#include "host/report/report.h"

namespace xprof {

// `grouping` includes computing-task.
Table ComputingTaskTable(const Profile& profile, const Query& query,
                         const std::vector<const Dimension*>& grouping);

// Adds nothing when nothing was traced.
void AddDeviceSummary(const Profile& profile, const Query& query, Outline& outline);

}  // namespace xprof
