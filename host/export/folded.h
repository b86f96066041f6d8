// Folded stacks, which flame graph tools read: a line for each stack, with its frames joined by semicolons
// and then its weight. A time is in microseconds.
#pragma once

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

void WriteFolded(const Profile& profile, const ReportOptions& options, Output& out);
// Each line has both weights.
void CompareFolded(const Profile& first, const Profile& second, const ReportOptions& options, Output& out);

}  // namespace xprof
