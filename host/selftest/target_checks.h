// The stages that check the installation, and what an agent has found out about its machine.
#pragma once

#include "host/base/files.h"
#include "host/remote/deploy.h"
#include "host/selftest/stage.h"
#include "target/link/messages.h"

namespace xprof {

// Throws an Error if an agent is missing or damaged.
StageResult CheckInstallation();
StageResult CheckSpace(const TargetInfo& info, const Deployment& deployment, const fs::path& result_parent);
// Fails if no driver can take samples.
StageResult CheckPermissions(const TargetInfo& info);
StageResult CheckCounters(const TargetInfo& info);
// How -offload-target would sample the target that has this name.
StageResult CheckOffloadTarget(const std::string& name, const TargetInfo& info);

}  // namespace xprof
