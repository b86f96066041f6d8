// The parts of the summary for a result that has both the host and cards.
#pragma once

#include "host/model/profile.h"
#include "host/report/outline.h"
#include "host/report/report_options.h"

namespace xprof {

// Who worked for how long, and then a part for each side. Adds nothing to any other result.
void AddSideSummaries(const Profile& profile, const ReportOptions& options, Outline& outline);

}  // namespace xprof
