// The summary's part on devices.
#pragma once

#include "host/query/query.h"
#include "host/report/outline.h"
#include "host/report/report_options.h"

namespace xprof {

// Adds nothing when nothing was traced.
void AddDeviceSummary(const Profile& profile, const ReportOptions& options, Outline& outline);
// The functions that have the most Device Idle Time.
void AddCausesOfIdleTime(const Profile& profile, ReportOptions options, Outline& outline);

}  // namespace xprof
