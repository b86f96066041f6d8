// The flat reports, with a row for each function or for each value of -group-by.
#pragma once

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

// With -source-object or a grouping by call stack, both give the report that those ask for.
void WriteHotspots(const Profile& profile, const ReportOptions& options, Output& out);
void WriteHardwareEvents(const Profile& profile, const ReportOptions& options, Output& out);

}  // namespace xprof
