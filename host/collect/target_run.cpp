#include "host/collect/target_run.h"

#include <fmt/format.h>

#include <utility>

#include "host/base/console.h"
#include "host/collect/clock_pairing.h"
#include "host/collect/run_plan.h"
#include "host/collect/signal_relay.h"
#include "host/collect/stream_file.h"
#include "host/remote/upload.h"
#include "target/base/text.h"
#include "target/inject/abi/trace.h"

namespace xprof {

TargetRun::TargetRun(TargetOptions target, CollectionPlan plan, ImageStore& store)
    : target_(std::move(target)),
      plan_(std::move(plan)),
      store_(store),
      agent_(std::make_unique<Agent>(target_)) {
  const Deployment& deployment = agent_->deployment();
  if (!deployment.passed_over.empty()) {
    Say("Using " + deployment.directory + " on the target, instead of " + Join(deployment.passed_over, ", "));
  }

  runs_ = PlanRuns(plan_, QueriesThrough(*agent_));
  PrepareRun(0);
}

Outcome TargetRun::CollectPreparedRun(const ResultDir& result, unsigned member, const RunHooks& hooks) {
  if (hooks.follows_clock) AppendRecord(plan_.request.preamble, clock_pair_);
  return Collect(*agent_, plan_, result.StreamPath(member, plan_.request.run), store_, hooks);
}

ExitRecord TargetRun::Execute(const ResultDir& result, unsigned member, const RunHooks& hooks) {
  const Outcome first = CollectPreparedRun(result, member, hooks);
  for (StartRequest& run : PlanCallCountingRuns(runs_.front(), first.hottest))
    runs_.push_back(std::move(run));

  if (!ExecuteLaterRuns(result, member, hooks, first)) {
    // A stream that holds just a warning marks the result as incomplete.
    const auto unused_run = static_cast<unsigned>(runs_.size());
    StreamFile(result.StreamPath(member, unused_run)).AppendWarning("Not all the runs were made.");
  }
  return first.exit;
}

bool TargetRun::ExecuteLaterRuns(const ResultDir& result, unsigned member, const RunHooks& hooks,
                                 Outcome previous) {
  try {
    for (unsigned run = 1; run < runs_.size(); ++run) {
      if (previous.problem.failed() || SignalRelay::WasAskedToEnd()) return false;

      Say(fmt::format("Running the app again: run {} of {}", run + 1, runs_.size()));
      agent_.reset();  // The old agent cleans up before the new one starts.
      agent_ = std::make_unique<Agent>(target_);
      PrepareRun(run);
      previous = CollectPreparedRun(result, member, hooks);
    }
  } catch (const Error& error) {
    ShowError(error);  // The runs so far are still worth a result.
    return false;
  }
  return true;
}

void TargetRun::PrepareRun(unsigned run) {
  StartRequest& request = plan_.request;
  request = runs_[run];
  request.run = run;
  clock_pair_ = PairClocks(*agent_);
  request.clock_offset_ns = static_cast<int64_t>(clock_pair_.unix_ns - clock_pair_.time_ns);
  if (request.app.argv.empty()) return;

  if (!request.app.is_shell_command) {
    const PlacedApp placed = PlaceApp(*agent_, request.app, store_.paths());
    request.app = placed.app;
    for (const UploadedFile& upload : placed.uploads) store_.KeepOpen(upload.path, upload.file);
  }
  request.tracer_dir = PlaceTracers(*agent_);
  const bool traces_devices = (request.trace_flags & kTraceCommands) != 0;
  if (!traces_devices) return;

  if (request.tracer_dir.empty() || !TracedApisFor(*agent_).HasAny()) {
    throw Error("there are no tracers for " + agent_->deployment().architecture,
                "run install/packages build, and build xprof again");
  }
}

}  // namespace xprof
