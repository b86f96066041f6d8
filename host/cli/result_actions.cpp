// The actions on a stored result.
#include <algorithm>

#include "host/base/choices.h"
#include "host/base/console.h"
#include "host/base/values.h"
#include "host/cli/command.h"
#include "host/profile/diagnosis.h"
#include "host/profile/open_profile.h"
#include "host/report/columns.h"

namespace xprof {
namespace {

void RefuseToOverwriteResult(const fs::path& output) {
  std::error_code ignored;
  if (ResultDir::IsPartOfResult(fs::weakly_canonical(output, ignored))) {
    throw UsageError(output.string() + " is part of a result", "give -report-output another name");
  }
}

size_t ChooseMetric(const Profile& profile, const std::string& name) {
  std::vector<Named<size_t>> choices;
  for (size_t index = 0; index < profile.metrics.size(); ++index) {
    const MetricInfo& metric = profile.metrics[index];
    if (!metric.HasColumn()) continue;
    if (Lower(name) == Lower(metric.name) || Lower(name) == Lower(HeaderOf(metric))) return index;
    choices.push_back({metric.name, index});
  }
  return Choose(choices, name, "metric").value;
}

}  // namespace

ResultDir OpenResult(const Command& command, size_t index) {
  if (index < command.results.size()) return ResultDir::Open(command.user_data_dir / command.results[index]);
  return ResultDir::OpenLatest(command.user_data_dir.empty() ? "." : command.user_data_dir);
}

int Judge(const Profile& profile) {
  for (const NoteRecord& finding : Diagnose(profile)) {
    if (finding.severity != Severity::kNote) Warn(finding.text);
  }
  return static_cast<int>(profile.IsComplete() && (!profile.samples.empty() || profile.IsCountedOnly())
                              ? ExitStatus::kOk
                              : ExitStatus::kFailed);
}

void SayNotes(const Profile& profile) {
  for (const NoteRecord& finding : Diagnose(profile)) {
    if (finding.severity == Severity::kNote) Say(finding.text);
  }
}

int ReportAction(Command& command) {
  if (command.results.size() > 1) throw UsageError("a report takes one result", "give -r once");
  if (!command.report_options.source_function.empty() && command.report->name != "hotspots" &&
      command.report->name != "hw-events") {
    throw UsageError("-source-object does not apply to this report", "use it with -report hotspots");
  }
  const ResultDir result = OpenResult(command);
  if (!command.report_output.empty()) RefuseToOverwriteResult(command.report_output);
  Output out =
      command.report_output.empty() ? Output(STDOUT_FILENO) : Output(fs::path(command.report_output));
  const Profile profile = OpenProfile(result, ImageStore(command.paths));
  if (!command.metric.empty()) command.report_options.query.metric = ChooseMetric(profile, command.metric);
  if (profile.IsCountedOnly() && command.report->name != "summary") {
    throw Error("this result has counts, and no samples",
                "see -report summary, or collect general-exploration for each function's share");
  }
  command.report_options.summary_has_warnings = !out.IsTerminal();
  try {
    command.report->write(profile, command.report_options, out);
    out.Finish();
  } catch (const ReaderGone&) {  // As under `| head`.
  }
  return Judge(profile);
}

int FinalizeAction(Command& command) {
  int status = 0;
  for (size_t index = 0; index < std::max<size_t>(command.results.size(), 1); ++index) {
    const ResultDir result = OpenResult(command, index);
    Say("Using result path `" + result.path().string() + "'");
    Profile profile = ResolveProfile(result, ImageStore(command.paths));
    StoreSymbols(profile, result);
    SayNotes(profile);
    status = std::max(status, Judge(profile));
  }
  Say("Executing actions 100 % done");
  return status;
}

}  // namespace xprof
