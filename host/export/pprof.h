// The profile.proto of github.com/google/pprof, gzipped.
#pragma once

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

void WritePprof(const Profile& profile, const ReportOptions& options, Output& out);

}  // namespace xprof
