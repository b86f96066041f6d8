#include "host/cli/collect_rank.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "host/base/console.h"
#include "host/cli/actions.h"
#include "host/cli/results.h"
#include "host/collect/mpmd.h"
#include "host/collect/target_run.h"
#include "target/base/text.h"

namespace xprof {
namespace {

[[noreturn]] void BecomeUnprofiledApp(const AppSpec& app) {
  for (const std::string& setting : app.environment) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has been started.
    putenv(const_cast<char*>(setting.c_str()));
  }
  const std::vector<char*> argv = ExecArray(app.argv);
  const bool is_in_directory = app.working_dir.empty() || chdir(app.working_dir.c_str()) == 0;
  if (is_in_directory) execvp(argv.front(), argv.data());
  throw Error("cannot run " + app.argv.front() + ": " + ErrnoText(errno),
              "check the app's path and -app-working-dir", ExitStatus::kAppNotStarted);
}

// How many ranks will write a stream. Zero if the launcher does not tell the size of the job.
uint32_t ProfiledRankCount(const Command& command, const MpiJob& job,
                           const std::optional<RankRange>& own_part) {
  if (own_part) return own_part->count;
  if (command.ranks.empty()) return job.rank.count;
  const auto beyond_job = command.ranks.lower_bound(job.rank.count);
  return static_cast<uint32_t>(std::distance(command.ranks.begin(), beyond_job));
}

// A job whose app never started leaves no result.
ExitRecord ExecuteOrCleanUp(TargetRun& run, const ResultDir& result, uint32_t rank) {
  try {
    return run.Execute(result, rank);
  } catch (const Error& error) {
    if (error.status() == ExitStatus::kAppNotStarted) unlink(result.StreamPath(rank).c_str());
    if (result.StreamPaths().empty()) result.Discard();
    throw;
  }
}

ExitStatus FinalizeJob(const Command& command, const ResultDir& result, const ImageStore& store) {
  const FinalizedProfile finalized = FinalizeNewResult(command, result, store);
  PrintWarnings(finalized.profile);
  return finalized.is_stored ? ExitStatusFor(finalized.profile) : ExitStatus::kFailed;
}

}  // namespace

int CollectAsRank(Command command, const MpiJob& job, ImageStore& store) {
  if (command.words.empty() || Contains(command.target.name, ",")) {
    throw UsageError("inside an MPI job each rank launches one app",
                     "drop the other targets, and name the app after --");
  }
  const auto rank = static_cast<uint32_t>(job.rank.number);
  const bool profiles_all_ranks = command.ranks.empty();
  if (!profiles_all_ranks && !command.ranks.contains(rank)) BecomeUnprofiledApp(command.plan.request.app);

  // A job may run several programs, and xprof for only some of them.
  const std::optional<RankRange> own_part = profiles_all_ranks ? FindOwnPart(job.rank) : std::nullopt;
  const Manifest manifest{.analysis = std::string(command.analysis->name),
                          .target = command.target.name,
                          .job = job.key,
                          .rank_count = ProfiledRankCount(command, job, own_part)};
  command.plan.request.rank = rank;
  TargetRun run(command.target, command.plan, store);
  ResultDir result =
      ResultDir::CreateOrJoin(NewResultPattern(command), std::string(command.analysis->code), manifest, rank);
  if (own_part) result.ExpectRanks(*own_part);

  const ExitRecord exit = ExecuteOrCleanUp(run, result, rank);
  const bool is_last = result.FinishRank(rank);
  // The last rank's diagnosis tells of a failure anyway.
  const bool has_failed = exit.code != 0 && !exit.was_told_to_stop;
  if (has_failed && !is_last) Warn(fmt::format("Rank {} failed with exit code {}.", rank, exit.code));
  const ExitStatus status = is_last ? FinalizeJob(command, result, store) : ExitStatus::kOk;

  // In a job of unknown size no rank knows that it is the last, so the first one names the result.
  const uint32_t first_rank = profiles_all_ranks ? 0 : *command.ranks.begin();
  const bool speaks_for_job = is_last || (manifest.rank_count == 0 && rank == first_rank);
  if (speaks_for_job) Say(ResultPathMessage(result) + "; see -report summary and -report imbalance");
  return command.returns_app_exit_code ? static_cast<int>(exit.code) : ExitCodeOf(status);
}

}  // namespace xprof
