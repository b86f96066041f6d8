// Where the time went and what to change: the advice report, and those parts of the summary.
#pragma once

#include "host/advice/time_use.h"
#include "host/report/outline.h"
#include "host/report/report_options.h"

namespace xprof {

void WriteAdvice(const Profile& profile, const ReportOptions& options, Output& out);

// Details of the item before them, which is the CPU time.
void AddTimeByActivity(const TimeUse& use, Outline& outline);
void AddConcurrency(const TimeUse& use, Outline& outline);
void AddFirstAdvice(const TimeUse& use, Outline& outline);

}  // namespace xprof
