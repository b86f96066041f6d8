// The action that profiles an app, a running process or a whole system.
#include "host/base/console.h"
#include "host/cli/actions.h"
#include "host/cli/collect_rank.h"
#include "host/cli/results.h"
#include "host/collect/fan_out.h"
#include "host/collect/job.h"
#include "host/collect/offload.h"
#include "host/symbols/debug_files/unwind_tables.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

void CheckScope(const Command& command) {
  const StartRequest& request = command.plan.request;
  const Scope& scope = request.scope;
  const bool launches = !command.words.empty();

  const bool names_two_processes = scope.pid != 0 && !scope.process_name.empty();
  if (scope.attaches() && (launches || scope.is_whole_system || names_two_processes)) {
    throw UsageError("a run attaches to one process, and then launches nothing",
                     "give one of an app, -target-pid and -target-process");
  }

  const bool needs_perf_driver = scope.attaches() || scope.is_whole_system;
  if (needs_perf_driver && request.driver == DriverChoice::kPtrace) {
    throw UsageError("the ptrace driver only profiles an app that it launches", "drop -knob driver=ptrace");
  }

  if (scope.is_whole_system && request.measures_waits) {
    throw UsageError("waits are measured for one program, not the whole system",
                     "name an app after --, and drop any -analyze-system");
  }

  const bool traces_devices = (request.trace_flags & kTraceCommands) != 0;
  if (!launches && (traces_devices || command.plan.events.may_rerun)) {
    throw UsageError("tracing devices and repeating runs both need to launch the app",
                     "name the app after --");
  }
}

ResultDir CollectIntoNewResult(const Command& command, ImageStore& store,
                               const std::function<ResultDir()>& create_result) {
  if (!command.Offloads()) return CollectOnTargets(command.target, command.plan, store, create_result);
  const OffloadPlans plans = PlanOffload(command.plan, command.analysis->is_for_card);
  return CollectWithOffload(command.offload_targets, plans, store, create_result);
}

int CollectOutsideJob(const Command& command, ImageStore& store) {
  if (!command.ranks.empty() && OwnRank().number < 0) {
    throw UsageError("-ranks needs xprof inside the launcher",
                     "write 'mpirun ... xprof -ranks ... -- app', or report with -filter rank=N");
  }

  const std::string pattern = NewResultPattern(command);
  const std::string analysis_code(command.analysis->code);
  ResultDir::CheckUnused(pattern, analysis_code);
  const bool has_no_end = command.words.empty() && command.plan.request.schedule.duration_ns == 0;
  if (has_no_end) Say("Sampling until Ctrl-C or 'xprof -command stop'");

  // The result is made only once the targets are ready, so that a failed login leaves none.
  const Manifest manifest{.analysis = std::string(command.analysis->name), .target = command.target.name};
  const auto create_result = [&] { return ResultDir::Create(pattern, analysis_code, manifest); };
  const ResultDir result = CollectIntoNewResult(command, store, create_result);
  return FinalizeAndSummarize(command, result, store);
}

}  // namespace

int CollectAction(Command command) {
  CheckScope(command);
  ImageStore store(command.paths);
  const std::string program = command.words.empty() ? "" : command.words.front();
  command.plan.request.app.argv = command.words;
  command.plan.request.unwind_tables = HostUnwindTables(program, command.paths);

  const std::optional<MpiJob> job = FindMpiJob();
  if (job && command.Offloads()) {
    throw UsageError("each rank of this MPI job would record all that runs on the card",
                     "put xprof in front of the launcher: 'xprof -offload-target CARD -- mpirun ...'");
  }
  if (job) return CollectAsRank(std::move(command), *job, store);
  return CollectOutsideJob(command, store);
}

}  // namespace xprof
