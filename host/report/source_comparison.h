// One function of two results, line by line. The source may have been edited between them.
#pragma once

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

void CompareSourceViews(const Profile& first, const Profile& second, const ReportOptions& options,
                        Output& out);

}  // namespace xprof
