// The summary as the page gets it, with every value spelled as in the text report.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "host/model/profile.h"
#include "host/report/report_options.h"

namespace xprof {

// The type Summary of web/types.d.ts.
nlohmann::json SummaryData(const Profile& profile, ReportOptions options);

}  // namespace xprof
