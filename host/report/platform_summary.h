// The summary's last part, which says what ran where and when.
#pragma once

#include "host/model/profile.h"
#include "host/report/outline.h"

namespace xprof {

void AddPlatformSummary(const Profile& profile, Outline& outline);

}  // namespace xprof
