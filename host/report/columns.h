// The column groups that reports share.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/report/report.h"

namespace xprof {

std::vector<std::string> MetricHeaders(const Profile& profile);
void AppendMetrics(const Profile& profile, std::span<const uint64_t> values, Row& row);

// VTune ends a function's row with its module, full name, file and address. These are the ones that a
// grouping does not show already; none unless it tells functions apart.
std::vector<const Dimension*> FunctionDetails(const std::vector<const Dimension*>& grouping);

// The one grouping that names a tree's frames. Throws a usage error if the options ask for anything else.
const Dimension& FrameDimension(const ReportOptions& options, std::string_view report);

}  // namespace xprof
