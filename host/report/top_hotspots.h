// The summary's short table of the heaviest functions.
#pragma once

#include "host/model/profile.h"
#include "host/report/report_options.h"
#include "host/report/table.h"

namespace xprof {

// The profile must have samples.
Table TopHotspots(const Profile& profile, const ReportOptions& options);

}  // namespace xprof
