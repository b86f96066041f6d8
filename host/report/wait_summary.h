// The summary's parts on threading. Both add nothing unless waits were measured.
#pragma once

#include "host/query/query.h"
#include "host/report/outline.h"

namespace xprof {

void AddWaitTotals(const Profile& profile, Outline& outline);
void AddTopWaits(const Profile& profile, const Query& query, Outline& outline);

}  // namespace xprof
