// The summary's parts on events. They use the exact counts, not the samples.
#pragma once

#include "host/model/profile.h"
#include "host/report/outline.h"

namespace xprof {

void AddDerivedMetrics(const Profile& profile, bool with_advice, Outline& outline);
void AddEventTable(const Profile& profile, Outline& outline);

}  // namespace xprof
