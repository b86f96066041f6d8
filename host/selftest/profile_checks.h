// The stages that check the profile of ls. Each assumes that those before it have not failed.
#pragma once

#include "host/model/profile.h"
#include "host/selftest/stage.h"
#include "host/symbols/store/image_store.h"

namespace xprof {

StageResult CheckSamples(const Profile& profile);
StageResult CheckStacks(const Profile& profile);
StageResult CheckSymbols(const Profile& profile);
// Reads the stored result back, and compares what its reports say with `profile`.
StageResult CheckReports(const Profile& profile, const ResultDir& result, const ImageStore& store);

}  // namespace xprof
