// The table of options. The parser, -help, the man page and the shell completion all work from it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "host/cli/action.h"
#include "host/cli/command.h"

namespace xprof {

enum class OptionKind : uint8_t {
  kSetting,
  kAction,   // It chooses the one action in its set.
  kIgnored,  // One of VTune's that has no meaning here. Its help is the reason.
  kRefused,  // Likewise, but to ignore it would mislead.
};

// What the shell offers for an option's value.
enum class Completion : uint8_t {
  kFile,
  kDirectory,
  kHost,
  kAlternatives,  // The words between the bars of Option::value.
  kAnalysis,
  kReport,
  kKnob,
  kGrouping,
};

struct Option {
  std::string_view name;
  std::string_view short_name;
  // The release that brought it, counted from zero. A shortened name keeps the meaning that it first had.
  uint8_t release = 0;
  std::string_view value;  // What the help calls it. Empty if the option takes none.
  Completion completion = Completion::kFile;
  OptionKind kind = OptionKind::kSetting;
  ActionSet actions = {};  // Those that it may be given with.
  std::string_view help;
  // A switch gets "true" or "false". Null if there is nothing to do.
  void (*apply)(Command& command, const std::string& value) = nullptr;

  bool IsAction() const { return kind == OptionKind::kAction; }
  bool HasEffect() const { return kind == OptionKind::kSetting || kind == OptionKind::kAction; }
  // It can be turned off with -no-NAME.
  bool IsSwitch() const { return value.empty() && !IsAction(); }
  // Such as "-collect, -c".
  std::string Spellings() const;
};

// In the order of the help.
std::span<const Option> Options();

// The parts of that table, each in a file of its own.
std::span<const Option> ActionOptions();
std::span<const Option> OptionsOfTargets();
std::span<const Option> OptionsOfCollections();
std::span<const Option> OptionsOfResults();
std::span<const Option> OptionsOfReports();
std::span<const Option> OtherOptions();

// Sets of actions that several options share.
constexpr ActionSet kActionsOnTarget = {Action::kCollect, Action::kSelfTest, Action::kTargetInfo,
                                        Action::kListEvents};
constexpr ActionSet kActionsOnResult = {Action::kCollect, Action::kReport,  Action::kFinalize,
                                        Action::kImport,  Action::kArchive, Action::kMerge};
constexpr ActionSet kActionsWithFormat = kActionsOnTarget.With(Action::kReport)
                                             .With(Action::kImport)
                                             .With(Action::kArchive)
                                             .With(Action::kMerge)
                                             .With(Action::kControl);
constexpr ActionSet kActionsButHelp = kActionsWithFormat.With(Action::kFinalize);

}  // namespace xprof
