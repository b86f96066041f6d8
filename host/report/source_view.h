// One function line by line, or instruction by instruction.
#pragma once

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

// Throws an Error if no sample was taken in options.source_function.
void WriteSourceView(const Profile& profile, const ReportOptions& options, Output& out);
// Throws a usage error for a grouping that is neither by line nor by address.
void CheckGroupingOfSourceView(const ReportOptions& options);

}  // namespace xprof
