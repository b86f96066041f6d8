#include "host/cli/parser.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>

#include "host/base/console.h"
#include "host/cli/argument_reader.h"
#include "host/cli/job_part.h"
#include "host/cli/launch_style.h"
#include "host/cli/option_names.h"

namespace xprof {
namespace {

constexpr std::string_view kEndOfOptions = "--";

// The values that a switch gets when none is typed.
constexpr const char* kSwitchedOn = "true";
constexpr const char* kSwitchedOff = "false";

struct GivenOption {
  const Option& option;
  std::string value;
};

// A lone dash is a word, which often names stdin.
bool LooksLikeOption(const std::string& word) { return word.size() > 1 && word.starts_with('-'); }

// Takes the option, and the next word if that is its value.
GivenOption TakeOption(ArgumentReader& reader) {
  const std::string& word = reader.Take();
  const std::string text = word.substr(word.starts_with("--") ? 2 : 1);
  const size_t equals = text.find('=');
  const OptionName found = FindOption(text.substr(0, equals));
  const Option& option = *found.option;

  std::string value;
  if (equals != std::string::npos) {
    const bool is_plain_action = option.IsAction() && option.value.empty();
    if (found.is_negated || is_plain_action) {
      throw UsageError("-" + found.name + " takes no value", "drop what follows the =");
    }
    value = text.substr(equals + 1);
  } else if (option.value.empty()) {
    value = found.is_negated ? kSwitchedOff : kSwitchedOn;
  } else if (!reader.AtEnd() && reader.Peek() != kEndOfOptions) {
    value = reader.Take();
  }

  if (value.empty()) {
    throw UsageError(fmt::format("-{} needs a value", option.name),
                     fmt::format("write -{} {}", option.name, option.value));
  }
  return {.option = option, .value = value};
}

void SetAction(const Option& option, Command& command) {
  const Action action = option.actions.First();
  if (action == Action::kHelp) {
    // `-collect hotspots -help` asks about collecting.
    if (command.NamesAction()) command.words = {command.action_option};
    command.action = Action::kHelp;
    return;
  }
  if (command.action == Action::kHelp) return;

  if (command.NamesAction()) {
    throw UsageError(fmt::format("-{} and -{} cannot be combined", command.action_option, option.name),
                     "run xprof once for each action");
  }
  command.action = action;
  command.action_option = option.name;
}

void ApplyOption(const GivenOption& given, Command& command) {
  const Option& option = given.option;
  if (option.kind == OptionKind::kRefused && given.value != kSwitchedOff) {
    throw UsageError(fmt::format("xprof has no -{}: {}", option.name, option.help), "drop the option");
  }
  if (!option.HasEffect()) Say(fmt::format("-{} has no effect here: {}.", option.name, option.help));
  if (option.IsAction()) SetAction(option, command);
  if (option.apply != nullptr) option.apply(command, given.value);
}

std::string ActionNameInErrors(const Command& command) {
  return command.NamesAction() ? command.action_option : "collect";
}

void CheckOptionSuitsAction(const Option& option, const Command& command) {
  if (option.actions.Contains(command.action)) return;
  for (const Option& action : ActionOptions()) {
    if (!option.actions.Contains(action.actions.First())) continue;
    throw UsageError(fmt::format("-{} does not apply to -{}", option.name, ActionNameInErrors(command)),
                     fmt::format("drop it, or use it with -{}", action.name));
  }
}

void CheckWordsSuitAction(const Command& command) {
  if (command.action == Action::kCollect) return;

  const size_t most_words = command.action == Action::kListEvents ? 1 : 0;
  if (command.words.size() <= most_words) return;
  throw UsageError(fmt::format("-{} has no use for '{}'", ActionNameInErrors(command), command.words.front()),
                   "name a result with -r DIR; see 'xprof -help'");
}

// Only samples tell which process, or which mode of the CPU, a part of a total belongs to.
void CheckExclusions(const Command& command) {
  const Exclusions& exclusions = command.plan.request.exclusions;
  if (!exclusions.rules.empty() && command.plan.events.counts_only) {
    throw UsageError("a run that only counts events cannot leave processes out",
                     "drop -strategy and -no-follow-child, or collect general-exploration");
  }
  if (exclusions.mode != EventMode::kAll && command.Offloads()) {
    throw UsageError("an offload target accounts for all of its user's time, in both modes",
                     "drop -knob event-mode, and report with -filter module!=vmlinux");
  }
}

void ChooseSshConfig(Command& command) {
  TargetOptions& target = command.Offloads() ? command.offload_targets : command.target;
  if (target.ssh_config.empty()) target.ssh_config = Environment("XPROF_SSH_CONFIG");
  if (!target.IsRemote() || target.ssh_config.empty()) return;
  if (access(target.ssh_config.c_str(), R_OK) == 0) return;
  throw UsageError("cannot read the ssh_config " + target.ssh_config + ": " + ErrnoText(errno),
                   "check -ssh-config and XPROF_SSH_CONFIG");
}

}  // namespace

Command ParseCommand(const std::vector<std::string>& arguments) {
  Command command;
  std::vector<const Option*> used_options;
  ArgumentReader reader(arguments);
  while (!reader.AtEnd() && LooksLikeOption(reader.Peek())) {
    if (reader.Peek() == kEndOfOptions) {
      reader.Take();
      break;
    }
    const GivenOption given = TakeOption(reader);
    ApplyOption(given, command);
    used_options.push_back(&given.option);
  }
  for (const std::string& word : reader.Rest()) command.words.push_back(word);
  ApplyAnalysis(*command.analysis, command.knobs, command.plan);

  // The choices of -knob event-config=? depend on the target, so they are an action of their own. The rest of
  // the collection's command line may stay.
  if (command.plan.events.named == std::vector<std::string>{"?"}) {
    command.action = Action::kListEvents;
    command.words.clear();
    used_options.clear();
  }
  if (command.regression_percent && !command.NamesAction()) {
    command.action = Action::kReport;
    command.report = &DefaultReportOfGate();
  }

  if (command.action != Action::kHelp) {
    for (const Option* option : used_options) CheckOptionSuitsAction(*option, command);
    CheckWordsSuitAction(command);
  }
  if (command.Offloads() && command.action != Action::kHelp) ResolveOffloadTargets(command);
  if (command.action == Action::kCollect) {
    ResolveLaunchStyle(command);
    CheckExclusions(command);
  }
  if (command.action == Action::kReport || command.action == Action::kFinalize) ResolveJobPart(command);
  ChooseSshConfig(command);
  return command;
}

}  // namespace xprof
