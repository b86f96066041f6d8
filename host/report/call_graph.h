// Each function with its callers and callees, in gprof's layout. Whole stacks are known, so the total of a
// recursive function is exact, and there are no cycles to merge.
#pragma once

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

void WriteCallGraph(const Profile& profile, const ReportOptions& options, Output& out);

}  // namespace xprof
