// The options that choose what xprof does.
#include "host/base/choices.h"
#include "host/cli/options.h"

namespace xprof {
namespace {

void SetControl(Command& command, const std::string& value) {
  constexpr Named<Control> kControls[] = {{"pause", Control::kPause},
                                          {"resume", Control::kResume},
                                          {"stop", Control::kStop},
                                          {"status", Control::kNone}};
  command.control = Choose(kControls, value, "command").value;
}

void SetExchangeFile(Command& command, const std::string& value) { command.exchange_file = value; }

// The knobs are part of the help on collecting.
void AskAboutCollecting(Command& command, const std::string& /*value*/) { command.words = {"collect"}; }

constexpr Option kActionOptions[] = {
    {.name = "collect",
     .short_name = "c",
     .value = "TYPE",
     .completion = Completion::kAnalysis,
     .kind = OptionKind::kAction,
     .actions = {Action::kCollect},
     .help = "Profile the app, and print the summary on stdout",
     .apply =
         [](Command& command, const std::string& value) {
           command.analysis = &Choose(Analyses(), value, "analysis type");
         }},
    {.name = "collect-with",
     .value = "runsa|runsa-knc|runss",
     .completion = Completion::kAlternatives,
     .kind = OptionKind::kAction,
     .actions = {Action::kCollect},
     .help = "The same, for a run with events of your own choice",
     .apply = [](Command& command,
                 const std::string& value) { command.analysis = &Choose(Collectors(), value, "collector"); }},
    {.name = "report",
     .short_name = "R",
     .value = "NAME",
     .completion = Completion::kReport,
     .kind = OptionKind::kAction,
     .actions = {Action::kReport},
     .help = "Print a report of a result",
     .apply = [](Command& command,
                 const std::string& value) { command.report = &Choose(ReportKinds(), value, "report"); }},
    {.name = "finalize",
     .short_name = "I",
     .kind = OptionKind::kAction,
     .actions = {Action::kFinalize},
     .help = "Resolve a result's symbols again"},
    {.name = "command",
     .short_name = "C",
     .value = "pause|resume|stop|status",
     .completion = Completion::kAlternatives,
     .kind = OptionKind::kAction,
     .actions = {Action::kControl},
     .help = "Steer the collection that is writing a result",
     .apply = SetControl},
    {.name = "import",
     .value = "FILE",
     .kind = OptionKind::kAction,
     .actions = {Action::kImport},
     .help = "Make a result of a perf recording; - is stdin",
     .apply = SetExchangeFile},
    {.name = "archive",
     .value = "FILE",
     .kind = OptionKind::kAction,
     .actions = {Action::kArchive},
     .help = "Pack a result into one file that -r opens",
     .apply = SetExchangeFile},
    {.name = "merge",
     .release = 1,
     .kind = OptionKind::kAction,
     .actions = {Action::kMerge},
     .help = "Join the results of several -r, by wall clock, into the new one of -report-output"},
    {.name = "self-test",
     .kind = OptionKind::kAction,
     .actions = {Action::kSelfTest},
     .help = "Check the installation and a target by profiling ls"},
    {.name = "target-info",
     .kind = OptionKind::kAction,
     .actions = {Action::kTargetInfo},
     .help = "Describe a target"},
    {.name = "list-events",
     .kind = OptionKind::kAction,
     .actions = {Action::kListEvents},
     .help = "List the events that a target can count; a PATTERN may follow"},
    {.name = "knob-list",
     .kind = OptionKind::kAction,
     .actions = {Action::kHelp},
     .help = "Describe the analysis types and knobs",
     .apply = AskAboutCollecting},
    {.name = "help",
     .short_name = "h",
     .kind = OptionKind::kAction,
     .actions = {Action::kHelp},
     .help = "Print this help, or that of an action: -help collect, -help report"},
    {.name = "version",
     .short_name = "V",
     .kind = OptionKind::kAction,
     .actions = {Action::kVersion},
     .help = "Print the version"},
};

}  // namespace

std::span<const Option> ActionOptions() { return kActionOptions; }

}  // namespace xprof
