// Proves an installation and a target, stage by stage, by really profiling ls and then a few kernels.
#pragma once

#include "host/collect/collection.h"
#include "host/selftest/stage.h"

namespace xprof {

struct SelfTestOptions {
  TargetOptions target;
  TargetOptions offload_targets;  // Each gets a last stage, which says how it would be sampled.
  CollectionPlan plan;            // For its knobs and environment. The test chooses the app.
  SearchPaths paths;
  fs::path result_parent = ".";  // Where the user's results would go.
};

// True if no stage failed.
bool RunSelfTest(const SelfTestOptions& options, const StageSink& sink);

}  // namespace xprof
