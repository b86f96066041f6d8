// What the page's source view shows: the sampled places, source text and disassembly.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "host/model/profile.h"
#include "host/report/report_options.h"
#include "host/viewer/tally.h"

namespace xprof {

// Sets "places", "files", "blocks" and "hasSource". Text and code have budgets, which go to the hottest
// first, and a remark in "folded" tells of the rest.
void AddCodeData(const Profile& profile, const ReportOptions& options, const PageTally& tally,
                 nlohmann::json& data);

}  // namespace xprof
