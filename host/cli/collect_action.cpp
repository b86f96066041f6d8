#include <fmt/core.h>

#include "host/base/console.h"
#include "host/cli/command.h"
#include "host/collect/run_plan.h"
#include "host/collect/signal_relay.h"
#include "host/collect/stream_file.h"
#include "host/profile/open_profile.h"
#include "host/remote/upload.h"
#include "host/symbols/unwind_tables.h"
#include "target/protocol/text.h"

namespace xprof {
namespace {

void Place(Agent& agent, StartRequest& request, ImageStore& store) {
  if (!request.app.is_shell_command) request.app = PlaceApp(agent, request.app, store);
  request.tracer_dir = PlaceTracers(agent);
  if (request.tracer_dir.empty() && (request.trace_flags & kTraceCommands) != 0) {
    throw Error("there are no tracers for " + agent.deployment().architecture,
                "run install/packages build, and build xprof again");
  }
}

ResultDir Record(Command& command, ImageStore& store) {
  if (command.results.size() > 1) throw UsageError("a run has one result directory", "give -r once");
  const std::string pattern =
      command.user_data_dir / (command.results.empty() ? kDefaultResultPattern : command.results[0]);
  const std::string code(command.analysis->code);
  ResultDir::CheckUnused(pattern, code);
  std::optional<Agent> agent(command.target);
  if (const Deployment& deployment = agent->deployment(); !deployment.passed_over.empty()) {
    Say("Using " + deployment.directory + " on the target, instead of " + Join(deployment.passed_over, ", "));
  }
  command.plan.request.app.argv = command.words;
  command.plan.request.unwind_tables = HostUnwindTables(command.words[0], command.paths);
  std::deque<StartRequest> runs = PlanRuns(*agent, command.plan);
  const auto run_next = [&](const ResultDir& result, unsigned index) {
    CollectionPlan plan = command.plan;
    plan.request = runs[index];
    plan.request.run = index;
    Place(*agent, plan.request, store);
    const Outcome outcome = Collect(*agent, plan, result.StreamPath(index), store);
    PlanCountingRuns(runs[0], outcome.hottest, runs);
    return !outcome.problem && !SignalRelay::HasEndedARun();
  };
  ResultDir result =
      ResultDir::Create(pattern, code, {std::string(command.analysis->name), command.target.name});
  unsigned done = 0;
  try {
    while (run_next(result, done) && ++done < runs.size()) {
      Say(fmt::format("Running the app again: run {} of {}", done + 1, runs.size()));
      agent.emplace(command.target);
    }
  } catch (const Error& error) {
    if (done == 0) {
      result.Discard();
      throw;
    }
    ShowError(error);
  }
  // An empty stream for a run that is missing marks the result as incomplete.
  if (done < runs.size() && runs.size() > 1)
    StreamFile(result.StreamPath(static_cast<unsigned>(runs.size())))
        .AppendWarning("Not all the runs were made.");
  return result;
}

// The profile in memory is still worth a summary when its symbols cannot be stored.
bool TryToStoreSymbols(Profile& profile, const ResultDir& result) {
  try {
    StoreSymbols(profile, result);
    return true;
  } catch (const Error& error) {
    ShowError(
        {error.what(), "free some space, then run 'xprof -finalize -r " + result.path().string() + "'"});
    return false;
  }
}

void PrintSummary(const Command& command, const Profile& profile) {
  const bool on_stdout = !command.action_option.empty();
  Output out(on_stdout ? STDOUT_FILENO : STDERR_FILENO);
  ReportOptions options = command.report_options;
  options.style.width = out.TerminalWidth();
  options.summary_has_warnings = (on_stdout && !out.IsTerminal()) || options.style.format != Format::kText;
  try {
    WriteSummary(profile, options, out);
    out.Finish();
  } catch (const ReaderGone&) {  // The warnings and the exit status still count.
  } catch (const Error&) {
    if (on_stdout) throw;
  }
}

}  // namespace

int CollectAction(Command& command) {
  ImageStore store(command.paths);
  const ResultDir result = Record(command, store);
  Say("Using result path `" + result.path().string() + "'");
  const bool defers = command.plan.defers_symbols;
  Profile profile = defers ? PeekAtProfile(result) : ResolveProfile(result, store, Detail::kSums);
  const bool is_stored = defers || TryToStoreSymbols(profile, result);
  if (command.prints_summary && !defers) PrintSummary(command, profile);
  if (!command.prints_summary && !defers) SayNotes(profile);
  const int status = Judge(profile);
  if (!command.action_option.empty() && is_stored && status == 0) Say("Executing actions 100 % done");
  if (command.returns_app_exit_code && profile.Exit() != nullptr)
    return static_cast<int>(profile.Exit()->code);
  return is_stored ? status : static_cast<int>(ExitStatus::kFailed);
}

}  // namespace xprof
