#include "host/collect/target_run.h"

#include <fmt/format.h>

#include <utility>

#include "host/base/console.h"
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

// The target is taken to have read its clock halfway through a round trip. The quickest trip bounds the error
// of that best.
void TargetRun::MeasureClockOffset() {
  constexpr int kRoundTrips = 5;

  uint64_t quickest_ns = UINT64_MAX;
  for (int trip = 0; trip < kRoundTrips; ++trip) {
    const uint64_t sent_ns = NowNs(CLOCK_REALTIME);
    const uint64_t theirs_ns = agent_->Ask<ClockRequest>(ClockRequest()).time_ns;
    const uint64_t took_ns = NowNs(CLOCK_REALTIME) - sent_ns;
    if (took_ns >= quickest_ns) continue;
    quickest_ns = took_ns;
    plan_.request.clock_offset_ns = static_cast<int64_t>(sent_ns + took_ns / 2 - theirs_ns);
  }
}

ExitRecord TargetRun::Execute(const ResultDir& result, unsigned member) {
  const Outcome first = Collect(*agent_, plan_, result.StreamPath(member, /*run=*/0), store_);
  for (StartRequest& run : PlanCallCountingRuns(runs_.front(), first.hottest))
    runs_.push_back(std::move(run));

  if (!ExecuteLaterRuns(result, member, first)) {
    // A stream that holds just a warning marks the result as incomplete.
    const auto unused_run = static_cast<unsigned>(runs_.size());
    StreamFile(result.StreamPath(member, unused_run)).AppendWarning("Not all the runs were made.");
  }
  return first.exit;
}

bool TargetRun::ExecuteLaterRuns(const ResultDir& result, unsigned member, Outcome previous) {
  try {
    for (unsigned run = 1; run < runs_.size(); ++run) {
      if (previous.problem.failed() || SignalRelay::WasAskedToEnd()) return false;

      Say(fmt::format("Running the app again: run {} of {}", run + 1, runs_.size()));
      agent_.reset();  // The old agent cleans up before the new one starts.
      agent_ = std::make_unique<Agent>(target_);
      PrepareRun(run);
      previous = Collect(*agent_, plan_, result.StreamPath(member, run), store_);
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
