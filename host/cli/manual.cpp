#include "host/cli/manual.h"

#include <fmt/format.h>

#include "host/base/choices.h"
#include "host/cli/options.h"
#include "target/base/text.h"

namespace xprof {
namespace {

std::string Roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text)
    escaped += letter == '-' ? "\\-" : letter == '\'' ? "\\(aq" : std::string(1, letter);
  return escaped;
}

std::string Item(std::string_view term, std::string_view value, std::string_view help) {
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", Roff(term), Roff(value), Roff(help));
}

std::string OptionItems(bool are_actions, bool are_working) {
  std::string text;
  for (const Option& option : Options()) {
    if (option.is_action != are_actions || (option.apply != nullptr) != are_working) continue;
    const std::string names =
        fmt::format("-{}{}{}", option.name, option.short_name.empty() ? "" : ", -", option.short_name);
    text += Item(names, option.value,
                 (are_working            ? ""
                  : option.is_misleading ? "Refused: "
                                         : "Ignored: ") +
                     std::string(option.help));
  }
  return text;
}

std::string EnvironmentItems() {
  return Item("XPROF_SSH_CONFIG", "FILE", "The same as -ssh-config") +
         Item("XPROF_LINK_TIMEOUT", "SECONDS", "How long a target may stay silent before it is given up") +
         Item("XPROF_CACHE_MB", "MIB", "How much the cache of binaries and debug files keeps") +
         Item("XDG_CACHE_HOME", "DIR", "Keep that cache in DIR/xprof instead of ~/.cache/xprof");
}

// Shell code that prints the values of an option; empty for a file name.
std::string ValuesOf(const Option& option) {
  const auto words = [](const std::vector<std::string>& names) { return "-W '" + Join(names, " ") + "'"; };
  if (option.name == "collect") return words(NamesOf(Analyses()));
  if (option.name == "report") return words(NamesOf(Reports()));
  if (option.name == "knob") return "-S = " + words(NamesOf(Knobs()));
  if (option.name == "group-by" || option.name == "filter") return words(NamesOf(Dimensions()));
  if (option.value == "DIR") return "-d";
  if (option.value == "HOST") return "-A hostname";
  const std::string value(option.value);
  return Contains(value, "|") && !Contains(value, ":") ? words(Split(value, '|')) : "-f";
}

}  // namespace

std::string ManPage() {
  std::string text = ".TH XPROF 1 \"\" \"xprof " XPROF_VERSION R"("
.nh
.ad l
.SH NAME
xprof \- profile a program here, or on a card or node over SSH
.SH SYNOPSIS
.B xprof
[\-target HOST] [options] [\-\-] app [args]
.br
.B xprof \-report
NAME [\-r DIR] [options]
.SH DESCRIPTION
)" + Roff(kGrammar);
  text += ".SH ACTIONS\n" + OptionItems(true, true) + ".SH OPTIONS\n" + OptionItems(false, true) +
          ".SH ANALYSIS TYPES\n";
  for (const Analysis& analysis : Analyses()) text += Item(analysis.name, "", analysis.help);
  text += ".SH KNOBS\n";
  for (const Knob& knob : Knobs())
    text += knob.apply != nullptr ? Item(knob.name, knob.values, knob.help) : "";
  text += ".SH REPORTS\n";
  for (const Report& report : Reports()) text += Item(report.name, "", report.help);
  text += ".SH GROUPINGS\n" + Roff(Join(NamesOf(Dimensions()), ", ")) + ", callstack\n";
  text += ".SH OPTIONS OF VTUNE\n" + OptionItems(false, false);
  text += ".SH ENVIRONMENT\n" + EnvironmentItems();
  return text + ".SH EXIT STATUS\n" + Roff(kExitStatuses);
}

std::string BashCompletion() {
  std::string cases;
  std::string names;
  for (const Option& option : Options()) {
    if (option.apply == nullptr) continue;
    names += fmt::format(" -{}", option.name);
    if (option.value.empty()) continue;
    const std::string short_form = option.short_name.empty() ? "" : fmt::format("|-{}", option.short_name);
    cases += fmt::format("    -{0}|--{0}{1}) choices=({2}) ;;\n", option.name, short_form, ValuesOf(option));
  }
  return R"(# shellcheck shell=bash
_xprof() {
  local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} choices=(-c -f)
  [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $word != = ]] || word=
  if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
    option=
  elif [[ $word == -* ]]; then
    choices=(-W ')" +
         names + "')\n  fi\n  case $option in\n" + cases + R"(  esac
  mapfile -t COMPREPLY < <(compgen "${choices[@]}" -- "$word")
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null || :
}
complete -o filenames -F _xprof xprof
)";
}

}  // namespace xprof
