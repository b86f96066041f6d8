// What a command line asks of a report, apart from reading results and writing text.
#pragma once

#include "host/cli/command.h"
#include "host/diagnosis/diagnosis.h"
#include "host/model/profile.h"

namespace xprof {

// Throws a usage error if the report cannot take the options or the number of results.
void CheckReportRequest(const Command& command);

// How much of each result must be loaded.
Detail DetailNeeded(const Command& command);

// The command's selection, completed so that it decodes as much code as the report shows, and no more.
Selection SelectionFor(const Command& command);

// Whether the report depends on whole stacks, and so repeats the warnings about them.
Callers CallersInReport(const Command& command);

// The command's options, completed with what depends on the profile, such as the metric.
ReportOptions ReportOptionsFor(const Command& command, const Profile& profile);

}  // namespace xprof
