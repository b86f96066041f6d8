// The summary: totals, findings, the hottest functions, and where the run took place.
#pragma once

#include "host/model/profile.h"
#include "host/report/outline.h"
#include "host/report/report_options.h"

namespace xprof {

Outline SummaryOf(const Profile& profile, const ReportOptions& options);
void WriteSummary(const Profile& profile, const ReportOptions& options, Output& out);

}  // namespace xprof
