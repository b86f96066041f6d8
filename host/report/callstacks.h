// The bottom-up report: each function's own weight, and then every stack that leads to the function.
#pragma once

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

void WriteCallStacks(const Profile& profile, const ReportOptions& options, Output& out);

}  // namespace xprof
