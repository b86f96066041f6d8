// A database of every sample. docs/exchange.md describes the schema.
#pragma once

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

// The profile must have every sample.
void WriteSqlite(const Profile& profile, const ReportOptions& options, Output& out);

}  // namespace xprof
