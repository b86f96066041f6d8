// The stages that judge the profile of ls.
#pragma once

#include "host/model/profile.h"
#include "host/selftest/self_test.h"

namespace xprof {

StageResult CheckSamples(const Profile& profile);
StageResult CheckStacks(const Profile& profile);
StageResult CheckSymbols(const Profile& profile);
// Reads the stored result back.
StageResult CheckReports(const Profile& profile, const ResultDir& result, const ImageStore& store);

}  // namespace xprof
