// The gate on a comparison.
#pragma once

#include <string>
#include <vector>

#include "host/report/report.h"

namespace xprof {

// One line for the total and for each row that grew, beyond noise, by more than `percent` of the baseline's
// total.
std::vector<std::string> FindRegressions(const Profile& baseline, const Profile& current,
                                         const ReportOptions& options, double percent);

}  // namespace xprof
