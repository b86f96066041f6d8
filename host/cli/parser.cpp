#include "host/cli/parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "host/base/choices.h"
#include "host/base/console.h"
#include "host/cli/options.h"
#include "target/base/text.h"

namespace xprof {
namespace {

struct Spelling {
  std::string name;
  const Option* option;
  bool is_negated;
};

std::vector<Spelling> Spellings() {
  std::vector<Spelling> spellings;
  for (const Option& option : Options()) {
    spellings.push_back({std::string(option.name), &option, false});
    if (option.value.empty() && !option.is_action)
      spellings.push_back({"no-" + std::string(option.name), &option, true});
  }
  return spellings;
}

// Zero if `typed` is no way to write it; else the lower, the better the match.
int MatchRank(const Spelling& spelling, const std::string& typed) {
  if (typed.empty()) return 0;
  if (typed == spelling.name || (typed == spelling.option->short_name && !spelling.is_negated)) return 1;
  const std::vector<std::string> words = Split(spelling.name, '-');
  const std::vector<std::string> parts = Split(typed, '-');
  const auto shortens = [](const std::string& part, const std::string& word) {
    return !part.empty() && word.starts_with(part);
  };
  if (parts.size() > words.size() || !std::equal(parts.begin(), parts.end(), words.begin(), shortens))
    return 0;
  return parts.size() == words.size() ? 2 : 3;
}

Spelling FindOption(const std::string& typed) {
  const std::vector<Spelling> all = Spellings();
  for (const int rank : {1, 2, 3}) {
    std::vector<Spelling> matches;
    std::ranges::copy_if(all, std::back_inserter(matches),
                         [&](const Spelling& spelling) { return MatchRank(spelling, typed) == rank; });
    // An option that does nothing here should not make a working one ambiguous.
    if (std::ranges::any_of(matches, [](const Spelling& match) { return match.option->apply != nullptr; })) {
      std::erase_if(matches, [](const Spelling& match) { return match.option->apply == nullptr; });
    }
    if (matches.size() == 1) return matches[0];
    if (!matches.empty())
      throw UsageError("-" + typed + " is ambiguous", "write one of -" + Join(NamesOf(matches), ", -"));
  }
  const std::string nearest = Nearest(typed, NamesOf(all));
  throw UsageError("unknown option -" + typed,
                   nearest.empty() ? "see 'xprof -help'" : "did you mean -" + nearest + "?");
}

void SetAction(Command& command, const Option& option) {
  const auto action = static_cast<Action>(option.actions);
  if (action == kHelp || command.action == kHelp) {
    // `-collect hotspots -help` asks about collecting.
    if (action == kHelp && !command.action_option.empty()) command.words = {command.action_option};
    if (option.name == "knob-list") command.words = {"collect"};
    command.action = kHelp;
    return;
  }
  if (!command.action_option.empty()) {
    throw UsageError(fmt::format("-{} and -{} cannot be combined", command.action_option, option.name),
                     "run xprof once for each action");
  }
  command.action = action;
  command.action_option = option.name;
}

void Apply(const Option& option, const std::string& value, Command& command) {
  if (option.apply != nullptr) return option.apply(command, value);
  if (option.is_misleading && value != "false") {
    throw UsageError(fmt::format("xprof has no -{}: {}", option.name, option.help), "drop the option");
  }
  Say(fmt::format("-{} has no effect here: {}.", option.name, option.help));
}

void CheckOptionsFit(const Command& command, const std::vector<const Option*>& used) {
  if (command.action == kHelp) return;
  const std::string action = command.action_option.empty() ? "collect" : command.action_option;
  for (const Option* option : used) {
    if ((option->actions & command.action) != 0) continue;
    const auto serves = [&](const Option& other) {
      return other.is_action && (other.actions & option->actions) != 0;
    };
    throw UsageError(
        fmt::format("-{} does not apply to -{}", option->name, action),
        fmt::format("drop it, or use it with -{}", std::ranges::find_if(Options(), serves)->name));
  }
  const Scope& scope = command.plan.request.scope;
  if (command.action == kCollect && command.words.empty() && !scope.attaches() && !scope.is_whole_system)
    throw UsageError("there is no app to profile", "write 'xprof -- app args', or see 'xprof -help'");
  if (command.action != kCollect && command.words.size() > (command.action == kListEvents ? 1 : 0)) {
    throw UsageError(fmt::format("-{} has no use for '{}'", action, command.words[0]),
                     "name a result with -r DIR; see 'xprof -help'");
  }
}

void ChooseSshConfig(TargetOptions& target) {
  if (target.ssh_config.empty()) target.ssh_config = Environment("XPROF_SSH_CONFIG");
  if (!target.IsRemote() || target.ssh_config.empty() || access(target.ssh_config.c_str(), R_OK) == 0) return;
  throw UsageError("cannot read the ssh_config " + target.ssh_config + ": " + ErrnoText(errno),
                   "check -ssh-config and XPROF_SSH_CONFIG");
}

}  // namespace

Command ParseCommand(const std::vector<std::string>& arguments) {
  Command command;
  std::vector<const Option*> used;
  auto next = arguments.begin();
  while (next != arguments.end() && next->size() > 1 && next->starts_with('-')) {
    const std::string word = next->substr(next->starts_with("--") ? 2 : 1);
    if (*next++ == "--") break;
    const size_t equals = word.find('=');
    const Spelling spelling = FindOption(word.substr(0, equals));
    const Option& option = *spelling.option;
    std::string value = spelling.is_negated ? "false" : "true";
    if (equals != std::string::npos) {
      if (spelling.is_negated || (option.is_action && option.value.empty()))
        throw UsageError("-" + spelling.name + " takes no value", "drop what follows the =");
      value = word.substr(equals + 1);
    } else if (!option.value.empty()) {
      value = next == arguments.end() || *next == "--" ? "" : *next++;
    }
    if (value.empty())
      throw UsageError(fmt::format("-{} needs a value", option.name),
                       fmt::format("write -{} {}", option.name, option.value));
    if (option.is_action) SetAction(command, option);
    Apply(option, value, command);
    used.push_back(&option);
  }
  command.words.insert(command.words.end(), next, arguments.end());
  ApplyAnalysis(*command.analysis, command.knobs, command.plan);
  if (command.plan.events.named == std::vector<std::string>{"?"}) {
    command.action = kListEvents;
    command.words.clear();
    used.clear();
  }
  if (command.regression_percent && command.action_option.empty()) {
    command.action = kReport;
    command.report = &Choose(Reports(), "hotspots", "report");
  }
  CheckOptionsFit(command, used);
  if (command.action == kCollect) ResolveLaunchStyle(command);
  ChooseSshConfig(command.target);
  return command;
}

}  // namespace xprof
