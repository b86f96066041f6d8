#include "host/cli/results.h"

#include <unistd.h>

#include <algorithm>

#include "host/base/console.h"
#include "host/cli/actions.h"
#include "host/cli/report_request.h"
#include "host/collect/job.h"
#include "host/diagnosis/diagnosis.h"
#include "host/load/open_profile.h"
#include "host/query/default_metric.h"
#include "host/report/summary.h"

namespace xprof {
namespace {

// A plain `xprof -- app` leaves stdout to the app.
void PrintSummaryAfterRun(const Command& command, const Profile& profile) {
  const bool is_on_stdout = command.NamesAction();
  Output out(is_on_stdout ? STDOUT_FILENO : STDERR_FILENO);

  ReportOptions options = command.report_options;
  options.query.metric = DefaultMetric(profile);
  options.style.width = out.TerminalWidth();
  // The warnings follow on stderr, so the summary has them only where its reader would not see those.
  const bool is_apart_from_stderr = is_on_stdout && !out.IsTerminal();
  options.summary_has_warnings = is_apart_from_stderr || options.style.format != Format::kText;

  try {
    WriteSummary(profile, options, out);
    out.Finish();
  } catch (const Error&) {
    // If stderr cannot be written there is nobody to tell, and the result is still good.
    if (is_on_stdout) throw;
  }
}

}  // namespace

size_t ResultCount(const Command& command) { return std::max<size_t>(command.results.size(), 1); }

ResultDir OpenResult(const Command& command, size_t index) {
  if (index < command.results.size()) {
    return ResultDir::Open(command.user_data_dir / WithJobId(command.results[index]));
  }
  return ResultDir::OpenLatest(command.user_data_dir.empty() ? "." : command.user_data_dir);
}

std::string NewResultPattern(const Command& command) {
  if (command.results.size() > 1) throw UsageError("a run has one result directory", "give -r once");
  const std::string name = command.results.empty() ? kDefaultResultPattern : command.results.front();
  return command.user_data_dir / WithJobId(name);
}

FinalizedProfile FinalizeNewResult(const Command& command, const ResultDir& result, const ImageStore& store) {
  if (command.plan.defers_symbols) return {.profile = PeekAtProfile(result)};

  FinalizedProfile finalized{.profile = ResolveProfile(result, store, Detail::kSums)};
  try {
    StoreSymbols(finalized.profile, result);
  } catch (const Error& error) {
    // The profile in memory is still worth a summary.
    ShowError(
        Error(error.what(), "free some space, then run 'xprof -finalize -r " + result.path().string() + "'"));
    finalized.is_stored = false;
  }
  return finalized;
}

int FinalizeAndSummarize(const Command& command, const ResultDir& result, const ImageStore& store) {
  Say(ResultPathMessage(result));
  FinalizedProfile finalized = FinalizeNewResult(command, result, store);
  const Profile profile =
      Selected(std::move(finalized.profile), SelectionFor(command), command.report_options.query);

  if (!command.plan.defers_symbols) {
    if (command.prints_summary) {
      PrintSummaryAfterRun(command, profile);
    } else {
      PrintNotes(profile);
    }
  }
  PrintWarnings(profile);

  const ExitStatus status = finalized.is_stored ? ExitStatusFor(profile) : ExitStatus::kFailed;
  if (command.NamesAction() && status == ExitStatus::kOk) SayDone();
  const ExitRecord* app_exit = profile.Exit();
  if (command.returns_app_exit_code && app_exit != nullptr) return static_cast<int>(app_exit->code);
  return ExitCodeOf(status);
}

std::string ResultPathMessage(const ResultDir& result) {
  return "Using result path `" + result.path().string() + "'";
}

void SayDone() { Say("Executing actions 100 % done"); }

void PrintWarnings(const Profile& profile) {
  for (const NoteRecord& finding : Diagnose(profile)) {
    if (finding.severity != Severity::kNote) Warn(finding.text);
  }
}

void PrintNotes(const Profile& profile) {
  for (const NoteRecord& finding : Diagnose(profile)) {
    if (finding.severity == Severity::kNote) Say(finding.text);
  }
}

ExitStatus ExitStatusFor(const Profile& profile) {
  return profile.IsUsable() ? ExitStatus::kOk : ExitStatus::kFailed;
}

}  // namespace xprof
