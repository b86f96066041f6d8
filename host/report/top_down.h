// The call tree, from each thread's entry.
#pragma once

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

// On a terminal it leaves out negligible branches, and says so.
void WriteTopDown(const Profile& profile, const ReportOptions& options, Output& out);

}  // namespace xprof
