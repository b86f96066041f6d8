// The summary's parts on events. They use the exact counts, not the samples.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "host/model/profile.h"
#include "host/report/outline.h"
#include "host/report/report_options.h"

namespace xprof {

// The events that have a title of their own, and the formulas.
void AddDerivedMetrics(const Profile& profile, const ReportOptions& options, Outline& outline);
// The formulas that have a value for these totals, which are those of a part of the result.
void AddFormulasOfPart(const Profile& profile, const ReportOptions& options, std::span<const uint64_t> totals,
                       const std::string& prefix, Outline& outline);
// Adds nothing when no event was counted.
void AddEventTable(const Profile& profile, Outline& outline);

}  // namespace xprof
