// The stages that judge a run of the probe: one for each device that it found.
#pragma once

#include "host/model/profile.h"
#include "host/selftest/self_test.h"

namespace xprof {

void CheckDevices(const Profile& profile, const StageSink& sink);

}  // namespace xprof
