#include "host/collect/target_run.h"

#include <fmt/format.h>

#include "host/base/console.h"
#include "host/collect/run_plan.h"
#include "host/collect/signal_relay.h"
#include "host/collect/stream_file.h"
#include "host/remote/upload.h"
#include "target/base/text.h"
#include "target/inject/abi/trace.h"

namespace xprof {

TargetRun::TargetRun(TargetOptions target, CollectionPlan plan, ImageStore& store)
    : target_(std::move(target)), plan_(std::move(plan)), store_(store), agent_(std::in_place, target_) {
  if (const Deployment& deployment = agent_->deployment(); !deployment.passed_over.empty()) {
    Say("Using " + deployment.directory + " on the target, instead of " + Join(deployment.passed_over, ", "));
  }
  runs_ = PlanRuns(*agent_, plan_);
  Place(next_ = runs_[0]);
}

// The quickest round trip bounds the error best.
void TargetRun::AlignClock() {
  constexpr int kRoundTrips = 5;
  uint64_t quickest_ns = UINT64_MAX;
  for (int trip = 0; trip < kRoundTrips; ++trip) {
    const uint64_t sent_ns = NowNs(CLOCK_REALTIME);
    const uint64_t theirs_ns = agent_->Ask<ClockRequest>(ClockRequest()).unix_ns;
    const uint64_t took_ns = NowNs(CLOCK_REALTIME) - sent_ns;
    if (took_ns < quickest_ns)
      next_.clock_offset_ns = static_cast<int64_t>(sent_ns + took_ns / 2 - theirs_ns);
    quickest_ns = std::min(quickest_ns, took_ns);
  }
}

ExitRecord TargetRun::Execute(const ResultDir& result, unsigned member) {
  ExitRecord first_exit;
  unsigned run = 0;
  try {
    for (;;) {
      plan_.request = next_;
      const Outcome outcome = Collect(*agent_, plan_, result.StreamPath(member, run), store_);
      if (run == 0) first_exit = outcome.exit;
      PlanCountingRuns(runs_[0], outcome.hottest, runs_);
      if (++run == runs_.size()) return first_exit;
      if (outcome.problem || SignalRelay::HasEndedARun()) break;
      Say(fmt::format("Running the app again: run {} of {}", run + 1, runs_.size()));
      agent_.emplace(target_);
      Place(next_ = runs_[run]);
      next_.run = run;
    }
  } catch (const Error& error) {
    if (run == 0) throw;
    ShowError(error);
  }
  // An empty stream marks the result as incomplete.
  StreamFile(result.StreamPath(member, static_cast<unsigned>(runs_.size())))
      .AppendWarning("Not all the runs were made.");
  return first_exit;
}

void TargetRun::Place(StartRequest& request) {
  if (request.app.argv.empty()) return;
  if (!request.app.is_shell_command) request.app = PlaceApp(*agent_, request.app, store_);
  request.tracer_dir = PlaceTracers(*agent_);
  if (request.tracer_dir.empty() && (request.trace_flags & kTraceCommands) != 0) {
    throw Error("there are no tracers for " + agent_->deployment().architecture,
                "run install/packages build, and build xprof again");
  }
}

}  // namespace xprof
