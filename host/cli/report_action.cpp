// The action that reports on one result, or compares two.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "host/base/console.h"
#include "host/cli/actions.h"
#include "host/cli/report_request.h"
#include "host/cli/results.h"
#include "host/load/open_profile.h"
#include "host/report/regression_gate.h"

namespace xprof {
namespace {

Output OpenReportOutput(const Command& command) {
  if (command.report_output.empty()) return Output(STDOUT_FILENO);

  std::error_code ignored;
  if (ResultDir::IsPartOfResult(fs::weakly_canonical(command.report_output, ignored))) {
    throw UsageError(command.report_output + " is part of a result", "give -report-output another name");
  }
  return Output(fs::path(command.report_output));
}

Profile SelectForReport(const Command& command, const ResultDir& result, Profile whole) {
  Profile profile = Selected(std::move(whole), SelectionFor(command), command.report_options.query);
  if (command.regression_percent && !profile.IsUsable()) {
    throw Error(result.path().string() + " is incomplete or empty, so a verdict on it would mean nothing",
                "profile that run again");
  }
  if (command.report->shape == ReportShape::kSummary) return profile;

  if (profile.IsCountedOnly()) {
    throw Error("this result has counts, and no samples",
                "see -report summary, or collect general-exploration for each function's share");
  }
  // A result that broke off at its start has no metric, and still gets the usual columns.
  if (profile.metrics.empty()) profile.metrics.push_back({MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric)});
  return profile;
}

std::vector<Profile> OpenSelectedProfiles(const Command& command) {
  std::vector<ResultDir> results;
  std::vector<Profile> profiles;
  profiles.reserve(ResultCount(command));
  for (size_t index = 0; index < ResultCount(command); ++index) {
    results.push_back(OpenResult(command, index));
    profiles.push_back(OpenProfile(results.back(), ImageStore(command.paths), DetailNeeded(command)));
  }
  if (profiles.size() == 2) MatchSkidKnowledge(profiles[0], profiles[1]);
  for (size_t index = 0; index < profiles.size(); ++index) {
    profiles[index] = SelectForReport(command, results[index], std::move(profiles[index]));
  }
  return profiles;
}

void PrintWarningsOfReport(const Command& command, const Profile& profile) {
  if (command.report->shape == ReportShape::kSummary) {
    PrintWarnings(profile);
    return;
  }
  for (const NoteRecord& warning : WarningsForReport(profile, CallersInReport(command))) Warn(warning.text);
}

ExitStatus PrintVerdictOfGate(const std::vector<std::string>& regressions) {
  if (regressions.empty()) {
    Say("No regression.");
    return ExitStatus::kOk;
  }
  for (const std::string& regression : regressions) Warn("Regression: " + regression + ".");
  return ExitStatus::kRegression;
}

}  // namespace

ExitStatus ReportAction(const Command& command) {
  const ReportKind& report = *command.report;
  CheckReportRequest(command);
  // Opened first, so that a wrong path is refused before a long load.
  Output out = OpenReportOutput(command);
  if (report.shape == ReportShape::kFile && out.IsTerminal()) {
    throw UsageError(fmt::format("the {} report is not for a terminal", report.name),
                     "name a file with -report-output");
  }

  const std::vector<Profile> profiles = OpenSelectedProfiles(command);
  ReportOptions options = ReportOptionsFor(command, profiles.front());
  options.summary_has_warnings = !out.IsTerminal();
  options.style.width = command.report_width.value_or(out.TerminalWidth());
  if (profiles.size() == 1) {
    report.write(profiles[0], options, out);
  } else {
    report.compare(profiles[0], profiles[1], options, out);
  }
  out.Finish();

  ExitStatus status = ExitStatus::kOk;
  for (const Profile& profile : profiles) {
    PrintWarningsOfReport(command, profile);
    status = std::max(status, ExitStatusFor(profile));
  }
  if (!command.regression_percent) return status;
  return PrintVerdictOfGate(FindRegressions(profiles[0], profiles[1], options, *command.regression_percent));
}

}  // namespace xprof
