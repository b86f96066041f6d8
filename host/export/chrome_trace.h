// The Trace Event Format, as Perfetto and chrome://tracing read it.
#pragma once

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

// The profile must have every sample.
void WriteChromeTrace(const Profile& profile, const ReportOptions& options, Output& out);

}  // namespace xprof
