// The summary's part on what a GPU's execution units waited for, and where.
#pragma once

#include "host/model/profile.h"
#include "host/report/outline.h"
#include "host/report/report_options.h"

namespace xprof {

// It adds nothing unless the result has such samples.
void AddStallSummary(const Profile& profile, const ReportOptions& options, Outline& outline);

}  // namespace xprof
