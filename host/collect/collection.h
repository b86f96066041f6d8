// One run of an app under an agent, from its launch to a stored stream.
#pragma once

#include <functional>

#include "host/base/files.h"
#include "host/collect/collection_plan.h"
#include "host/remote/agent.h"
#include "host/result/result_dir.h"
#include "host/symbols/store/image_store.h"
#include "target/link/messages.h"

namespace xprof {

// For a run that is one of several at once. The functions are called on the run's own threads.
struct RunHooks {
  bool follows_clock = false;  // The stream gets pairs of the two clocks throughout the run.
  std::function<void()> on_sampling_began = [] {};  // Only on an offload target.
  std::function<void(bool is_paused)> on_pause = [](bool /*is_paused*/) {};
  std::function<void()> on_run_over = [] {};  // Also if the link is lost. Binaries may still be on their way.
};

// Runs `plan.request` as it is, and uses the agent up. Throws if the app never ran. A run that breaks off
// leaves an incomplete stream instead, and its outcome has the problem.
Outcome Collect(Agent& agent, const CollectionPlan& plan, const fs::path& stream_path, ImageStore& store,
                const RunHooks& hooks = {});

}  // namespace xprof
