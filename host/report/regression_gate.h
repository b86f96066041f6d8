// The gate on a comparison, behind -fail-on-regression.
#pragma once

#include <string>
#include <vector>

#include "host/model/profile.h"
#include "host/report/report_options.h"

namespace xprof {

// One sentence for the total and for each row that grew, beyond noise, by more than `percent` of the
// baseline's total. Throws an Error if that total is zero.
std::vector<std::string> FindRegressions(const Profile& baseline, const Profile& current,
                                         const ReportOptions& options, double percent);

}  // namespace xprof
