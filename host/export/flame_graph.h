// A flame graph as plain SVG, with no script.
#pragma once

#include "host/model/profile.h"
#include "host/report/output.h"
#include "host/report/report_options.h"

namespace xprof {

void WriteFlameGraph(const Profile& profile, const ReportOptions& options, Output& out);
// The second result's graph, colored by how each box has changed.
void CompareFlameGraphs(const Profile& first, const Profile& second, const ReportOptions& options,
                        Output& out);

}  // namespace xprof
