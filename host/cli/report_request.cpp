#include "host/cli/report_request.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/base/choices.h"
#include "host/base/values.h"
#include "host/query/default_metric.h"
#include "host/report/grouping.h"

namespace xprof {
namespace {

bool ShapesRowsOrColumns(const Command& command) {
  const ReportOptions& options = command.report_options;
  const bool changes_unit = options.shows_percent || command.selection.counts_samples;
  return !options.columns.empty() || !options.sort.empty() || options.HasThreshold() || changes_unit;
}

// The user may give its name or the title of its column, in any letter case.
size_t MetricTheUserMeans(const Profile& profile, const std::string& word) {
  std::vector<std::string> names;
  for (size_t index = 0; index < profile.metrics.size(); ++index) {
    const MetricInfo& metric = profile.metrics[index];
    if (!metric.HasColumn()) continue;
    if (Lower(word) == Lower(metric.name) || Lower(word) == Lower(metric.ColumnTitle())) return index;
    names.push_back(metric.name);
  }
  throw UnknownChoice("metric", word, names);
}

size_t SortingMetric(const Command& command, const Profile& profile) {
  if (!command.metric.empty()) return MetricTheUserMeans(profile, command.metric);

  const bool is_by_kernel = HasDimension(command.report_options.group_by, DimensionId::kComputingTask);
  const std::optional<MetricIndex> device_time = profile.FindMetric(MetricRole::kDeviceTime);
  if (is_by_kernel && device_time) return *device_time;
  return DefaultMetric(profile);
}

// The time of the app's own tasks belongs to no function, so only such a table has columns for it.
bool IsTableOfTasks(const Command& command) {
  const ReportOptions& options = command.report_options;
  if (command.report->shape != ReportShape::kGroups || options.by_call_stack) return false;
  return std::ranges::any_of(options.group_by, &Dimension::IsOfTasks) &&
         std::ranges::none_of(options.group_by, &Dimension::IsOfCode);
}

}  // namespace

void CheckReportRequest(const Command& command) {
  const ReportKind& report = *command.report;
  const auto cannot_take = [&](const char* what, const char* remedy) {
    return UsageError(fmt::format("the {} report cannot take {}", report.name, what), remedy);
  };

  const bool compares = command.results.size() == 2;
  if (command.results.size() > 2) {
    throw cannot_take("more than two results", "give -r once, or twice to compare");
  }
  if (compares && report.compare == nullptr) {
    throw cannot_take("two results", "compare with -report hotspots, top-down or html");
  }
  if (command.regression_percent && !compares) {
    throw cannot_take("-fail-on-regression without two results", "write -r BASELINE -r NEW");
  }

  const bool takes_source_object = report.shape == ReportShape::kGroups && !command.regression_percent;
  if (!command.report_options.source_function.empty() && !takes_source_object) {
    throw cannot_take("-source-object here", "use it with -report hotspots, and without -fail-on-regression");
  }
  if (ShapesRowsOrColumns(command) && !report.IsTable()) {
    throw cannot_take("options for rows and columns", "use them with -report hotspots");
  }
}

Detail DetailNeeded(const Command& command) {
  const Selection& selection = command.selection;
  const bool groups_need_all =
      std::ranges::any_of(command.report_options.group_by, &Dimension::NeedsEverySample);
  const bool filters_need_all =
      selection.HasTimeFilter() ||
      std::ranges::any_of(selection.filters, &Dimension::NeedsEverySample, &Filter::dimension);
  return groups_need_all || filters_need_all ? Detail::kEverySample : command.report->detail;
}

Selection SelectionFor(const Command& command) {
  Selection selection = command.selection;
  const auto uses_dimension_that = [&](bool (Dimension::*holds)() const) {
    return std::ranges::any_of(command.report_options.group_by, holds) ||
           std::ranges::any_of(selection.filters, holds, &Filter::dimension);
  };
  selection.finds_loops = uses_dimension_that(&Dimension::IsOfLoops);

  const bool shows_instructions = uses_dimension_that(&Dimension::IsOfInstructions) ||
                                  !command.report_options.source_function.empty() ||
                                  selection.loop_mode != LoopMode::kFunctionOnly ||
                                  (command.report != nullptr && command.report->has_lines);
  if (shows_instructions && selection.skid_correction != SkidCorrection::kOff) {
    selection.skid_correction = SkidCorrection::kOfInstructions;
  }
  return selection;
}

Callers CallersInReport(const Command& command) {
  // Hiding system frames charges their time to callers, so it needs whole stacks as much as a tree does.
  const bool hides_frames = command.selection.stack_mode != StackMode::kAll;
  if (hides_frames || !command.selection.stack_filters.empty() || command.report_options.by_call_stack)
    return Callers::kShown;
  return command.report->callers;
}

ReportOptions ReportOptionsFor(const Command& command, const Profile& profile) {
  ReportOptions options = command.report_options;
  options.query.metric = SortingMetric(command, profile);
  options.query.includes_spans = IsTableOfTasks(command);
  // The table beside the gate's verdict must be sorted by the metric that the gate has judged.
  options.is_metric_named = !command.metric.empty() || command.regression_percent.has_value();
  return options;
}

}  // namespace xprof
