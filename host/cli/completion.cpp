#include "host/cli/completion.h"

#include <fmt/format.h>

#include "host/base/choices.h"
#include "host/cli/options.h"
#include "host/collect/knobs.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// `choices` holds arguments of compgen. They default to commands and files, for the app and its arguments.
// bash makes a word of each =, so the option may stand two words back.
constexpr const char* kScriptUpToOptionNames = R"(# shellcheck shell=bash
_xprof() {
  local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} choices=(-c -f)
  [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $word != = ]] || word=
  if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
    option=
  elif [[ $word == -* ]]; then
    choices=(-W ')";

constexpr const char* kScriptUpToCases = R"(')
  fi
  case $option in
)";

constexpr const char* kScriptEnd = R"(  esac
  mapfile -t COMPREPLY < <(compgen "${choices[@]}" -- "$word")
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null || :
}
complete -o filenames -F _xprof xprof
)";

std::string CompgenWordList(const std::vector<std::string>& words) { return "-W '" + Join(words, " ") + "'"; }

std::string CompgenArgumentsFor(const Option& option) {
  switch (option.completion) {
    case Completion::kFile:
      break;
    case Completion::kDirectory:
      return "-d";
    case Completion::kHost:
      return "-A hostname";
    case Completion::kAlternatives:
      return CompgenWordList(Split(std::string(option.value), '|'));
    case Completion::kAnalysis:
      return CompgenWordList(NamesOf(Analyses()));
    case Completion::kReport:
      return CompgenWordList(NamesOf(ReportKinds()));
    case Completion::kKnob:
      return "-S = " + CompgenWordList(NamesOf(Knobs()));
    case Completion::kGrouping:
      return CompgenWordList(NamesOf(Dimensions()));
  }
  return "-f";
}

std::string CompletionCaseFor(const Option& option) {
  std::string pattern = fmt::format("-{0}|--{0}", option.name);
  if (!option.short_name.empty()) pattern += fmt::format("|-{}", option.short_name);
  return fmt::format("    {}) choices=({}) ;;\n", pattern, CompgenArgumentsFor(option));
}

}  // namespace

std::string BashCompletion() {
  std::string names;
  std::string cases;
  for (const Option& option : Options()) {
    if (!option.HasEffect()) continue;
    names += fmt::format(" -{}", option.name);
    if (!option.value.empty()) cases += CompletionCaseFor(option);
  }
  return kScriptUpToOptionNames + names + kScriptUpToCases + cases + kScriptEnd;
}

}  // namespace xprof
