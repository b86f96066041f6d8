#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "host/base/choices.h"
#include "host/base/console.h"
#include "host/base/values.h"
#include "host/cli/command.h"
#include "host/diagnosis/diagnosis.h"
#include "host/load/open_profile.h"
#include "host/query/default_metric.h"
#include "host/report/columns.h"
#include "host/report/differences.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

void CheckRequest(const Command& command) {
  const Report& report = *command.report;
  const ReportOptions& options = command.report_options;
  const auto refuse_if = [&](bool is_wrong, const char* what, const char* remedy) {
    if (is_wrong) throw UsageError(fmt::format("the {} report cannot take {}", report.name, what), remedy);
  };
  const size_t count = command.results.size();
  refuse_if(count > 2, "more than two results", "give -r once, or twice to compare");
  refuse_if(count == 2 && report.compare == nullptr, "two results",
            "compare with -report hotspots, top-down or html");
  refuse_if(count != 2 && command.regression_percent, "-fail-on-regression without two results",
            "write -r BASELINE -r NEW");
  refuse_if(!options.source_function.empty() && (count == 2 || report.compare != CompareHotspots),
            "-source-object here", "use it with -report hotspots and one result");
  const bool shapes_rows = !options.columns.empty() || !options.sort.empty() ||
                           options.threshold_percent < 100 || options.shows_percent ||
                           command.selection.counts_samples;
  refuse_if(shapes_rows && report.shape != Report::Shape::kTable, "options for rows and columns",
            "use them with -report hotspots");
  std::error_code ignored;
  if (!command.report_output.empty() &&
      ResultDir::IsPartOfResult(fs::weakly_canonical(command.report_output, ignored))) {
    throw UsageError(command.report_output + " is part of a result", "give -report-output another name");
  }
}

size_t ChooseMetric(const Profile& profile, const Command& command) {
  std::string name = command.metric;
  const bool is_by_kernel =
      std::ranges::count(command.report_options.group_by, "computing-task", &Dimension::name) > 0;
  if (name.empty() && is_by_kernel && profile.FindMetric(kDeviceTimeName) != Profile::kNoMetric)
    name = kDeviceTimeName;
  if (name.empty()) return DefaultMetric(profile);
  std::vector<Named<size_t>> choices;
  for (size_t index = 0; index < profile.metrics.size(); ++index) {
    const MetricInfo& metric = profile.metrics[index];
    if (!metric.HasColumn()) continue;
    if (Lower(name) == Lower(metric.name) || Lower(name) == Lower(HeaderOf(metric))) return index;
    choices.push_back({metric.name, index});
  }
  return Choose(choices, name, "metric").value;
}

Detail DetailNeeded(const Command& command) {
  const bool needs_all =
      command.selection.HasTimeFilter() ||
      std::ranges::any_of(command.report_options.group_by, &Dimension::NeedsEverySample) ||
      std::ranges::any_of(command.selection.filters, &Dimension::NeedsEverySample, &Filter::dimension);
  return needs_all ? Detail::kEverySample : command.report->detail;
}

Profile Open(const Command& command, size_t index) {
  const ResultDir result = OpenResult(command, index);
  Profile profile = OpenProfile(result, ImageStore(command.paths), DetailNeeded(command));
  Select(profile, command.selection, command.report_options.query);
  if (command.regression_percent && !profile.IsUsable()) {
    throw Error(result.path().string() + " is incomplete or empty, so a verdict on it would mean nothing",
                "profile that run again");
  }
  if (command.report->name == "summary") return profile;
  if (profile.IsCountedOnly())
    throw Error("this result has counts, and no samples",
                "see -report summary, or collect general-exploration for each function's share");
  if (profile.metrics.empty()) profile.metrics.push_back({{kCpuTimeMetric, "CPU Time"}});
  return profile;
}

// Hiding system frames charges their time to callers, so it needs whole stacks as much as a tree does.
Callers CallersIn(const Command& command) {
  const bool is_flat = command.report->compare == CompareHotspots || command.report->write == WriteImbalance;
  const bool uses_callers =
      !is_flat || command.report_options.by_call_stack || command.selection.stack_mode != StackMode::kAll;
  return uses_callers ? Callers::kShown : Callers::kHidden;
}

// Prints the warnings that bear on this report, and returns the exit status.
int JudgeForReport(const Command& command, const Profile& profile) {
  if (command.report->write == WriteSummary) return Judge(profile);
  for (const NoteRecord& warning : WarningsForReport(profile, CallersIn(command))) Warn(warning.text);
  return static_cast<int>(profile.IsUsable() ? ExitStatus::kOk : ExitStatus::kFailed);
}

int Gate(const Command& command, const Profile& baseline, const Profile& current) {
  const std::vector<std::string> regressions =
      FindRegressions(baseline, current, command.report_options, command.regression_percent.value_or(0));
  for (const std::string& regression : regressions) Warn("Regression: " + regression + ".");
  if (regressions.empty()) Say("No regression.");
  return static_cast<int>(regressions.empty() ? ExitStatus::kOk : ExitStatus::kRegression);
}

}  // namespace

int ReportAction(Command& command) {
  CheckRequest(command);
  Output out =
      command.report_output.empty() ? Output(STDOUT_FILENO) : Output(fs::path(command.report_output));
  if (command.report->shape == Report::Shape::kFile && out.IsTerminal()) {
    throw UsageError(fmt::format("the {} report is not for a terminal", command.report->name),
                     "name a file with -report-output");
  }
  std::vector<Profile> profiles;
  while (profiles.size() < std::max<size_t>(command.results.size(), 1))
    profiles.push_back(Open(command, profiles.size()));
  ReportOptions& options = command.report_options;
  options.query.metric = ChooseMetric(profiles[0], command);
  options.is_metric_named = !command.metric.empty() || command.regression_percent.has_value();
  options.query.includes_spans = command.report->compare == CompareHotspots && !options.by_call_stack &&
                                 !options.group_by.empty() &&
                                 std::ranges::all_of(options.group_by, std::not_fn(&Dimension::IsOfCode)) &&
                                 std::ranges::any_of(options.group_by, &Dimension::IsOfSpans);
  options.summary_has_warnings = !out.IsTerminal();
  options.style.width = command.report_width.value_or(out.TerminalWidth());
  try {
    profiles.size() == 1 ? command.report->write(profiles[0], options, out)
                         : command.report->compare(profiles[0], profiles[1], options, out);
    out.Finish();
  } catch (const ReaderGone&) {  // As under `| head`.
  }
  int status = 0;
  for (const Profile& profile : profiles) status = std::max(status, JudgeForReport(command, profile));
  return command.regression_percent ? Gate(command, profiles[0], profiles[1]) : status;
}

}  // namespace xprof
