// The actions -help and -version. The help is made from the same tables that the parser uses.
#include <fmt/format.h>
#include <unistd.h>

#include <optional>

#include "host/base/choices.h"
#include "host/cli/actions.h"
#include "host/cli/completion.h"
#include "host/cli/manual.h"
#include "host/cli/options.h"
#include "host/collect/knobs.h"

namespace xprof {
namespace {

constexpr const char* kUsage = R"(xprof profiles a program on this machine, or on a card or node over SSH.

  xprof [-target HOST] [options] [--] app [args]
  xprof -offload-target HOST [options] [--] app [args]
  xprof -report NAME [-r DIR] [options]
  xprof -merge -r DIR -r DIR ... -report-output DIR
  xprof -self-test [-target HOST]

)";

// The explanation of a term that is too long for its column goes on the next line.
std::string HelpEntry(std::string_view term, std::string_view explanation) {
  constexpr size_t kTermWidth = 34;
  if (term.size() < kTermWidth) return fmt::format("  {:<{}}{}\n", term, kTermWidth, explanation);
  return fmt::format("  {}\n  {:<{}}{}\n", term, "", kTermWidth, explanation);
}

std::string HelpEntryOf(const Option& option) {
  return HelpEntry(fmt::format("{} {}", option.Spellings(), option.value), option.help);
}

std::string ActionList() {
  std::string text = "\nActions:\n";
  for (const Option& option : ActionOptions()) text += HelpEntryOf(option);
  return text;
}

// The options of one action, or else of all.
std::string OptionList(std::optional<Action> action) {
  std::string text = "\nOptions:\n";
  for (const Option& option : Options()) {
    const bool applies = !action || option.actions.Contains(*action);
    if (option.kind == OptionKind::kSetting && applies) text += HelpEntryOf(option);
  }
  return text;
}

template <typename TableRow>
std::string ListOfRows(const char* heading, std::span<const TableRow> rows) {
  std::string text = fmt::format("\n{}:\n", heading);
  for (const TableRow& row : rows) text += HelpEntry(row.name, row.help);
  return text;
}

std::string GeneralHelp() {
  std::string text = kUsage;
  text += kGrammar;
  text += ActionList();
  text += OptionList(/*action=*/std::nullopt);
  text += ListOfRows("Reports", ReportKinds());
  return text + "\nExit status:\n" + kExitStatuses;
}

std::string CollectHelp(const std::string& analysis_name) {
  std::span<const Analysis> analyses = Analyses();
  if (!analysis_name.empty()) analyses = std::span(&Choose(analyses, analysis_name, "analysis type"), 1);

  std::string text = "xprof -collect TYPE [options] [--] app [args]\n";
  text += ListOfRows("Analysis types", analyses);
  text += "\nKnobs:\n";
  for (const Knob& knob : Knobs()) {
    if (knob.apply != nullptr) text += HelpEntry(fmt::format("{}={}", knob.name, knob.values), knob.help);
  }
  return text + OptionList(Action::kCollect);
}

std::string ReportHelp(const std::string& report_name) {
  std::span<const ReportKind> reports = ReportKinds();
  if (!report_name.empty()) reports = std::span(&Choose(reports, report_name, "report"), 1);

  std::string text = "xprof -report NAME [-r DIR] [options]\n";
  text += ListOfRows("Reports", reports);
  text += "\nGroupings, with their columns:\n";
  for (const Dimension& dimension : Dimensions()) text += HelpEntry(dimension.name, dimension.header);
  return text + OptionList(Action::kReport);
}

// The words are an action, and then perhaps an analysis type or a report.
std::string HelpOn(const std::vector<std::string>& words) {
  if (words.empty()) return GeneralHelp();
  // The build asks for these two.
  if (words[0] == "man-page") return ManPage();
  if (words[0] == "bash-completion") return BashCompletion();

  const Option& option = Choose(ActionOptions(), words[0], "action");
  const Action action = option.actions.First();
  const std::string subject = words.size() > 1 ? words[1] : "";
  if (action == Action::kCollect) return CollectHelp(subject);
  if (action == Action::kReport) return ReportHelp(subject);
  return fmt::format("xprof -{}: {}\n", option.name, option.help) + OptionList(action);
}

ExitStatus PrintOnStdout(const std::string& text) {
  Output out(STDOUT_FILENO);
  out.Write(text);
  out.Finish();
  return ExitStatus::kOk;
}

}  // namespace

ExitStatus HelpAction(const Command& command) { return PrintOnStdout(HelpOn(command.words)); }

ExitStatus VersionAction() {
  return PrintOnStdout(fmt::format("xprof {} (build {})\n", XPROF_VERSION, XPROF_BUILD_NUMBER));
}

}  // namespace xprof
