// The options that shape a report.
#include "host/base/choices.h"
#include "host/base/values.h"
#include "host/cli/options.h"
#include "host/cli/options/report_knobs.h"
#include "host/cli/options/report_values.h"

namespace xprof {
namespace {

void SetFormat(Command& command, const std::string& value) {
  constexpr Named<Format> kFormats[] = {{"text", Format::kText},
                                        {"csv", Format::kCsv},
                                        {"json", Format::kJson},
                                        {"html", Format::kHtml},
                                        {"xml", Format::kXml}};
  command.report_options.style.format = Choose(kFormats, Lower(value), "format").value;
}

void SetLimit(Command& command, const std::string& value) {
  command.report_options.limit = ParseCount(value, "-limit", /*least=*/1);
}

void SetThreshold(Command& command, const std::string& value) {
  command.report_options.threshold_percent =
      ParseReal(value, "-cumulative-threshold-percent", /*least=*/0, /*most=*/100);
}

void SetShowAs(Command& command, const std::string& value) {
  enum class ShowAs : uint8_t { kValues, kSamples, kPercent };
  constexpr Named<ShowAs> kUnits[] = {
      {"values", ShowAs::kValues}, {"samples", ShowAs::kSamples}, {"percent", ShowAs::kPercent}};
  const ShowAs unit = Choose(kUnits, value, "unit").value;
  command.selection.counts_samples = unit == ShowAs::kSamples;
  command.report_options.shows_percent = unit == ShowAs::kPercent;
}

void SetRegressionPercent(Command& command, const std::string& value) {
  command.regression_percent = ParseReal(value, "-fail-on-regression", /*least=*/0, /*most=*/1e6);
}

void SetCallStackMode(Command& command, const std::string& value) {
  constexpr Named<StackMode> kModes[] = {{"all", StackMode::kAll},
                                         {"user-only", StackMode::kUserOnly},
                                         {"user-plus-one", StackMode::kUserPlusOne}};
  command.selection.stack_mode = Choose(kModes, value, "call stack mode").value;
}

void SetLoopMode(Command& command, const std::string& value) {
  constexpr Named<LoopMode> kModes[] = {{"function-only", LoopMode::kFunctionOnly},
                                        {"loop-and-function", LoopMode::kLoopAndFunction},
                                        {"loop-only", LoopMode::kLoopOnly}};
  command.selection.loop_mode = Choose(kModes, value, "loop mode").value;
}

void SetSkidCorrection(Command& command, const std::string& value) {
  command.selection.skid_correction = ParseBool(value) ? SkidCorrection::kOfFunctions : SkidCorrection::kOff;
}

constexpr Option kOptionsOfReports[] = {
    {.name = "format",
     .value = "text|csv|json|html|xml",
     .completion = Completion::kAlternatives,
     .actions = kActionsWithFormat,
     .help = "The output's format",
     .apply = SetFormat},
    {.name = "csv-delimiter",
     .value = "CHAR",
     .actions = kActionsWithFormat,
     .help = "A character, comma, semicolon, colon or tab (the default)",
     .apply = SetDelimiter},
    {.name = "report-output",
     .value = "FILE",
     .actions = {Action::kReport, Action::kMerge},
     .help = "Write there instead of to stdout; for -merge, the directory of the new result",
     .apply = [](Command& command, const std::string& value) { command.report_output = value; }},
    {.name = "group-by",
     .value = "A,B,...",
     .completion = Completion::kGrouping,
     .actions = {Action::kReport},
     .help = "What a row stands for; see -help report",
     .apply = AddGrouping},
    {.name = "source-object",
     .value = "function=NAME",
     .actions = {Action::kReport},
     .help = "One function by line, or by instruction with -group-by address",
     .apply = SetSourceObject},
    {.name = "source",
     .actions = {Action::kReport, Action::kArchive},
     .help = "-no-source keeps source text and code out of a page or an archive",
     .apply = [](Command& command,
                 const std::string& value) { command.report_options.includes_source = ParseBool(value); }},
    {.name = "metric",
     .value = "NAME",
     .actions = {Action::kReport},
     .help = "The event or metric that weighs and sorts the report",
     .apply = [](Command& command, const std::string& value) { command.metric = value; }},
    {.name = "limit",
     .value = "N",
     .actions = {Action::kReport},
     .help = "Print only the first rows",
     .apply = SetLimit},
    {.name = "filter",
     .value = "NAME=VALUE",
     .completion = Completion::kGrouping,
     .actions = {Action::kReport},
     .help =
         "Keep the samples with this value of a grouping, or under=FUNCTION; != keeps the others; repeatable",
     .apply = AddFilter},
    {.name = "time-filter",
     .value = "FROM:UNTIL",
     .actions = {Action::kReport},
     .help = "Keep these seconds of the run",
     .apply = SetTimeFilter},
    {.name = "column",
     .value = "A,B,...",
     .actions = {Action::kReport},
     .help = "Show the columns whose names hold these",
     .apply = AddColumns},
    {.name = "sort-asc",
     .short_name = "s",
     .value = "A,B,...",
     .actions = {Action::kReport},
     .help = "Sort by these columns, smallest first",
     .apply = AddAscendingSortKeys},
    {.name = "sort-desc",
     .short_name = "S",
     .value = "A,B,...",
     .actions = {Action::kReport},
     .help = "Sort by these columns, largest first",
     .apply = AddDescendingSortKeys},
    {.name = "cumulative-threshold-percent",
     .value = "P",
     .actions = {Action::kReport},
     .help = "Show the heaviest rows that make up this share",
     .apply = SetThreshold},
    {.name = "show-as",
     .value = "values|samples|percent",
     .completion = Completion::kAlternatives,
     .actions = {Action::kReport},
     .help = "The unit of the cells",
     .apply = SetShowAs},
    {.name = "report-width",
     .value = "N",
     .actions = {Action::kReport},
     .help = "Fit text to this width; 0 is no limit",
     .apply = [](Command& command,
                 const std::string& value) { command.report_width = ParseCount(value, "-report-width"); }},
    {.name = "report-knob",
     .value = "show-issues=false",
     .actions = {Action::kCollect, Action::kReport, Action::kImport, Action::kMerge},
     .help = "Leave notes and advice out of the summary; repeatable, and ? lists the knobs",
     .apply = ApplyReportKnob},
    {.name = "fail-on-regression",
     .value = "PERCENT",
     .actions = {Action::kReport},
     .help = "With -r A -r B: exit with 4 if the total or a row grew by this share of A",
     .apply = SetRegressionPercent},
    {.name = "call-stack-mode",
     .value = "all|user-only|user-plus-one",
     .completion = Completion::kAlternatives,
     .actions = kActionsOnResult,
     .help = "Which frames of the kernel and system libraries to show; all by default",
     .apply = SetCallStackMode},
    {.name = "loop-mode",
     .value = "function-only|loop-and-function|loop-only",
     .completion = Completion::kAlternatives,
     .actions = kActionsOnResult,
     .help = "Show loops as frames, beside their functions or alone",
     .apply = SetLoopMode},
    {.name = "skid-correction",
     .release = 2,
     .value = "on|off",
     .completion = Completion::kAlternatives,
     .actions = kActionsOnResult,
     .help = "Charge a timer's sample to the instruction that held it up; on by default",
     .apply = SetSkidCorrection},
    {.name = "inline-mode",
     .value = "on|off",
     .completion = Completion::kAlternatives,
     .actions = kActionsOnResult,
     .help = "Show inlined functions as frames; on by default",
     .apply = [](Command& command,
                 const std::string& value) { command.report_options.query.show_inlined = ParseBool(value); }},
};

}  // namespace

std::span<const Option> OptionsOfReports() { return kOptionsOfReports; }

}  // namespace xprof
