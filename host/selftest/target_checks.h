// The stages that judge what an agent found out about its machine.
#pragma once

#include "host/selftest/self_test.h"

namespace xprof {

StageResult CheckInstallation();
StageResult CheckSpace(const TargetInfo& info, const Deployment& deployment, const fs::path& result_parent);
StageResult CheckPermissions(const TargetInfo& info);
StageResult CheckCounters(const TargetInfo& info);

}  // namespace xprof
