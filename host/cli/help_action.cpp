#include <fmt/format.h>

#include "host/base/choices.h"
#include "host/cli/manual.h"
#include "host/cli/options.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr const char* kUsage = R"(xprof profiles a program on this machine, or on a card or node over SSH.

  xprof [-target HOST] [options] [--] app [args]
  xprof -report NAME [-r DIR] [options]
  xprof -self-test [-target HOST]

)";

std::string Entry(std::string_view term, std::string_view help) {
  constexpr size_t kTermWidth = 34;
  return fmt::format("  {:<{}}{}{}\n", term, kTermWidth,
                     term.size() < kTermWidth ? "" : "\n" + std::string(kTermWidth + 2, ' '), help);
}

std::string OptionList(const char* title, unsigned actions, bool of_actions) {
  std::string text = fmt::format("\n{}:\n", title);
  for (const Option& option : Options()) {
    if (option.is_action != of_actions || (option.actions & actions) == 0 || option.apply == nullptr)
      continue;
    const std::string names =
        fmt::format("-{}{}{}", option.name, option.short_name.empty() ? "" : ", -", option.short_name);
    text += Entry(fmt::format("{} {}", names, option.value), option.help);
  }
  return text;
}

template <typename Rows>
std::string RowList(const char* title, const Rows& rows) {
  std::string text = fmt::format("\n{}:\n", title);
  for (const auto& row : rows) text += Entry(row.name, row.help);
  return text;
}

std::string CollectHelp(const std::string& type) {
  std::string text = "xprof -collect TYPE [options] [--] app [args]\n";
  text += RowList("Analysis types",
                  type.empty() ? Analyses() : std::span(&Choose(Analyses(), type, "analysis type"), 1)) +
          "\nKnobs:\n";
  for (const Knob& knob : Knobs()) {
    if (knob.apply != nullptr) text += Entry(fmt::format("{}={}", knob.name, knob.values), knob.help);
  }
  return text + OptionList("Options", kCollect, false);
}

std::string ReportHelp(const std::string& name) {
  std::string text = "xprof -report NAME [-r DIR] [options]\n";
  text += RowList("Reports", name.empty() ? Reports() : std::span(&Choose(Reports(), name, "report"), 1)) +
          "\nGroupings, with their columns:\n";
  for (const Dimension& dimension : Dimensions()) text += Entry(dimension.name, dimension.header);
  return text + OptionList("Options", kReport, false);
}

std::string HelpText(const std::vector<std::string>& topic) {
  if (topic.empty())
    return std::string(kUsage) + kGrammar + OptionList("Actions", ~0U, true) +
           OptionList("Options", ~0U, false) + RowList("Reports", Reports()) + "\nExit status:\n" +
           kExitStatuses;
  if (topic[0] == "man-page") return ManPage();
  if (topic[0] == "bash-completion") return BashCompletion();
  std::vector<Option> actions;
  std::ranges::copy_if(Options(), std::back_inserter(actions), &Option::is_action);
  const Option& action = Choose(actions, topic[0], "action");
  const std::string detail = topic.size() > 1 ? topic[1] : "";
  if (action.actions == kCollect) return CollectHelp(detail);
  if (action.actions == kReport) return ReportHelp(detail);
  return fmt::format("xprof -{}: {}\n", action.name, action.help) +
         OptionList("Options", action.actions, false);
}

}  // namespace

int HelpAction(Command& command) {
  Output out(STDOUT_FILENO);
  out.Write(command.action == kVersion
                ? fmt::format("xprof {} (build {})\n", XPROF_VERSION, XPROF_BUILD_NUMBER)
                : HelpText(command.words));
  out.Finish();
  return 0;
}

}  // namespace xprof
