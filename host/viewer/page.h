// The viewer: one HTML file that holds its script and its data. web/types.d.ts describes the data.
#pragma once

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

// The profile must have every sample.
void WritePage(const Profile& profile, const ReportOptions& options, Output& out);
// The second result's page, with one more view.
void ComparePages(const Profile& first, const Profile& second, const ReportOptions& options, Output& out);

}  // namespace xprof
