// How unevenly ranks, hosts or threads share each function's time.
#pragma once

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

void WriteImbalance(const Profile& profile, const ReportOptions& options, Output& out);

}  // namespace xprof
