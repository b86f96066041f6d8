// The reports that compare two results. As in VTune, a difference is the first minus the second.
#pragma once

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

void CompareHotspots(const Profile& first, const Profile& second, const ReportOptions& options, Output& out);
void CompareTopDown(const Profile& first, const Profile& second, const ReportOptions& options, Output& out);
void CompareSummaries(const Profile& first, const Profile& second, const ReportOptions& options, Output& out);

}  // namespace xprof
