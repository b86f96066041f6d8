// The summary's part on devices.
#pragma once

#include "host/query/query.h"
#include "host/report/outline.h"

namespace xprof {

// Adds nothing when nothing was traced.
void AddDeviceSummary(const Profile& profile, const Query& query, Outline& outline);

}  // namespace xprof
