#include <fmt/format.h>

#include "host/base/console.h"
#include "host/cli/command.h"
#include "host/collect/fan_out.h"
#include "host/collect/job.h"
#include "host/collect/mpmd.h"
#include "host/load/open_profile.h"
#include "host/query/default_metric.h"
#include "host/symbols/unwind_tables.h"
#include "target/base/text.h"

namespace xprof {
namespace {

void CheckScope(const Command& command) {
  const StartRequest& request = command.plan.request;
  const auto refuse_if = [](bool is_wrong, const char* cause, const char* remedy) {
    if (is_wrong) throw UsageError(cause, remedy);
  };
  const bool is_running = request.scope.attaches() || request.scope.is_whole_system;

  refuse_if(request.scope.attaches() && (!command.words.empty() || request.scope.is_whole_system ||
                                         (request.scope.pid != 0 && !request.scope.process_name.empty())),
            "a run attaches to one process, and then launches nothing",
            "give one of an app, -target-pid and -target-process");
  refuse_if((is_running || request.measures_waits) && request.driver == DriverChoice::kPtrace,
            "the ptrace driver only samples the CPU time of an app that it launches",
            "drop -knob driver=ptrace");
  refuse_if(request.scope.is_whole_system && request.measures_waits,
            "waits are measured for one program, not the whole system", "drop -analyze-system");
  refuse_if(
      command.words.empty() && ((request.trace_flags & kTraceCommands) != 0 || command.plan.events.may_rerun),
      "tracing devices and repeating runs both need to launch the app", "name the app after --");
}

Manifest ManifestOf(const Command& command) {
  return {std::string(command.analysis->name), command.target.name};
}

// The profile in memory is still worth a summary when its symbols cannot be stored.
Profile Finalize(const Command& command, const ResultDir& result, const ImageStore& store, bool& is_stored) {
  is_stored = true;
  if (command.plan.defers_symbols) return PeekAtProfile(result);
  Profile profile = ResolveProfile(result, store, Detail::kSums);
  try {
    StoreSymbols(profile, result);
  } catch (const Error& error) {
    ShowError(
        {error.what(), "free some space, then run 'xprof -finalize -r " + result.path().string() + "'"});
    is_stored = false;
  }
  return profile;
}

void PrintSummary(const Command& command, const Profile& profile) {
  const bool on_stdout = !command.action_option.empty();
  Output out(on_stdout ? STDOUT_FILENO : STDERR_FILENO);
  ReportOptions options = command.report_options;
  options.query.metric = DefaultMetric(profile);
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

[[noreturn]] void RunUnprofiled(const Command& command) {
  const AppSpec& app = command.plan.request.app;
  for (const std::string& setting : app.environment) putenv(const_cast<char*>(setting.c_str()));
  const std::vector<char*> argv = ExecArray(app.argv);
  if (app.working_dir.empty() || chdir(app.working_dir.c_str()) == 0) execvp(argv[0], argv.data());
  throw Error("cannot run " + app.argv[0] + ": " + ErrnoText(errno),
              "check the app's path and -app-working-dir", ExitStatus::kAppNotStarted);
}

// A job whose app never started leaves no result.
ExitRecord ExecuteOrLeave(TargetRun& run, const ResultDir& result, unsigned rank) {
  try {
    return run.Execute(result, rank);
  } catch (const Error& error) {
    if (error.status() == ExitStatus::kAppNotStarted) unlink(result.StreamPath(rank).c_str());
    if (result.StreamPaths().empty()) result.Discard();
    throw;
  }
}

// Each rank writes its own stream. The last one to finish resolves the symbols of all, and speaks for them.
int CollectAsRank(Command& command, const MpiJob& job, ImageStore& store) {
  const auto rank = static_cast<uint32_t>(job.rank.number);
  if (command.words.empty() || Contains(command.target.name, ","))
    throw UsageError("inside an MPI job each rank launches one app",
                     "drop the other targets, and name the app after --");
  if (!command.ranks.empty() && !command.ranks.contains(rank)) RunUnprofiled(command);
  Manifest manifest = ManifestOf(command);
  manifest.job = job.key;
  manifest.rank_count = command.ranks.empty()
                            ? job.rank.count
                            : std::distance(command.ranks.begin(), command.ranks.lower_bound(job.rank.count));
  const std::optional<RankRange> part = command.ranks.empty() ? FindOwnPart(job.rank) : std::nullopt;
  if (part) manifest.rank_count = part->count;
  command.plan.request.rank = rank;
  TargetRun run(command.target, command.plan, store);
  ResultDir result =
      ResultDir::CreateOrJoin(ResultPattern(command), std::string(command.analysis->code), manifest, rank);
  if (part) result.ExpectRanks(*part);
  const ExitRecord exit = ExecuteOrLeave(run, result, rank);
  const bool is_last = result.FinishRank(rank);
  if (exit.code != 0 && !exit.was_told_to_stop && !is_last)
    Warn(fmt::format("Rank {} failed with exit code {}.", rank, exit.code));
  int status = 0;
  if (is_last) {
    bool is_stored = false;
    status = Judge(Finalize(command, result, store, is_stored));
    if (!is_stored) status = static_cast<int>(ExitStatus::kFailed);
  }
  if (is_last || (manifest.rank_count == 0 && rank == (command.ranks.empty() ? 0 : *command.ranks.begin()))) {
    Say("Using result path `" + result.path().string() + "'; see -report summary and -report imbalance");
  }
  return command.returns_app_exit_code ? static_cast<int>(exit.code) : status;
}

}  // namespace

std::string ResultPattern(const Command& command) {
  if (command.results.size() > 1) throw UsageError("a run has one result directory", "give -r once");
  return command.user_data_dir /
         WithJobId(command.results.empty() ? kDefaultResultPattern : command.results[0]);
}

int CollectAction(Command& command) {
  CheckScope(command);
  ImageStore store(command.paths);
  command.plan.request.app.argv = command.words;
  command.plan.request.unwind_tables =
      HostUnwindTables(command.words.empty() ? "" : command.words[0], command.paths);
  if (const std::optional<MpiJob> job = FindMpiJob()) return CollectAsRank(command, *job, store);
  if (!command.ranks.empty() && OwnRank().number < 0)
    throw UsageError("-ranks needs xprof inside the launcher",
                     "write 'mpirun ... xprof -ranks ... -- app', or report with -filter rank=N");
  const std::string pattern = ResultPattern(command);
  const std::string code(command.analysis->code);
  ResultDir::CheckUnused(pattern, code);
  if (command.words.empty() && command.plan.request.schedule.duration_ns == 0)
    Say("Sampling until Ctrl-C or 'xprof -command stop'");
  const ResultDir result = CollectOnTargets(command.target, command.plan, store, [&] {
    return ResultDir::Create(pattern, code, ManifestOf(command));
  });
  return Conclude(command, result, store);
}

int Conclude(const Command& command, const ResultDir& result, const ImageStore& store) {
  Say("Using result path `" + result.path().string() + "'");
  const bool defers = command.plan.defers_symbols;
  bool is_stored = false;
  Profile profile = Finalize(command, result, store, is_stored);
  Select(profile, command.selection, command.report_options.query);
  if (command.prints_summary && !defers) PrintSummary(command, profile);
  if (!command.prints_summary && !defers) SayNotes(profile);
  const int status = Judge(profile);
  if (!command.action_option.empty() && is_stored && status == 0) Say("Executing actions 100 % done");
  if (command.returns_app_exit_code && profile.Exit() != nullptr)
    return static_cast<int>(profile.Exit()->code);
  return is_stored ? status : static_cast<int>(ExitStatus::kFailed);
}

}  // namespace xprof
