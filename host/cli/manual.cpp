#include "host/cli/manual.h"

#include <fmt/format.h>

#include "host/base/choices.h"
#include "host/cli/option_values.h"
#include "host/cli/options.h"
#include "host/collect/knobs.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr const char* kManPageStart = ".TH XPROF 1 \"\" \"xprof " XPROF_VERSION R"("
.nh
.ad l
.SH NAME
xprof \- profile a program here, or on a card or node over SSH
.SH SYNOPSIS
.B xprof
[\-target HOST] [options] [\-\-] app [args]
.br
.B xprof \-offload\-target
HOST [options] [\-\-] app [args]
.br
.B xprof \-report
NAME [\-r DIR] [options]
.br
.B xprof \-merge
\-r DIR \-r DIR ... \-report\-output DIR
)";

// The leading \& keeps text that starts with a dot from being a request. Dashes and quotes are escaped so
// that they stay ASCII, and can be copied into a shell.
std::string Roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    if (letter == '-') {
      escaped += "\\-";
    } else if (letter == '\'') {
      escaped += "\\(aq";
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string ManSection(std::string_view heading, const std::string& body) {
  return fmt::format(".SH {}\n{}", heading, body);
}

// The term is bold and its value italic.
std::string ManItem(std::string_view term, std::string_view value, std::string_view help) {
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", Roff(term), Roff(value), Roff(help));
}

std::string ManItemsOfOptions(OptionKind kind, std::string_view help_prefix = "") {
  std::string text;
  for (const Option& option : Options()) {
    if (option.kind != kind) continue;
    text += ManItem(option.Spellings(), option.value, fmt::format("{}{}", help_prefix, option.help));
  }
  return text;
}

template <typename TableRow>
std::string ManItemsOfRows(std::span<const TableRow> rows) {
  std::string text;
  for (const TableRow& row : rows) text += ManItem(row.name, /*value=*/"", row.help);
  return text;
}

std::string ManItemsOfKnobs() {
  std::string text;
  for (const Knob& knob : Knobs()) {
    if (knob.apply != nullptr) text += ManItem(knob.name, knob.values, knob.help);
  }
  return text;
}

std::string ManItemsOfEnvironment() {
  return ManItem("XPROF_SSH_CONFIG", "FILE", "The same as -ssh-config") +
         ManItem("XPROF_LINK_TIMEOUT", "SECONDS", "How long a target may stay silent before it is given up") +
         ManItem("XPROF_CACHE_MB", "MIB", "How much the cache of binaries and debug files keeps") +
         ManItem("XDG_CACHE_HOME", "DIR", "Keep that cache in DIR/xprof instead of ~/.cache/xprof");
}

}  // namespace

std::string ManPage() {
  const std::string groupings = Join(NamesOf(Dimensions()), ", ") + ", " + kCallStackGrouping + "\n";
  const std::string options_of_vtune = ManItemsOfOptions(OptionKind::kIgnored, "Ignored: ") +
                                       ManItemsOfOptions(OptionKind::kRefused, "Refused: ");

  std::string page = kManPageStart;
  page += ManSection("DESCRIPTION", Roff(kGrammar));
  page += ManSection("ACTIONS", ManItemsOfOptions(OptionKind::kAction));
  page += ManSection("OPTIONS", ManItemsOfOptions(OptionKind::kSetting));
  page += ManSection("ANALYSIS TYPES", ManItemsOfRows(Analyses()));
  page += ManSection("KNOBS", ManItemsOfKnobs());
  page += ManSection("REPORTS", ManItemsOfRows(ReportKinds()));
  page += ManSection("GROUPINGS", Roff(groupings));
  page += ManSection("OPTIONS OF VTUNE", options_of_vtune);
  page += ManSection("ENVIRONMENT", ManItemsOfEnvironment());
  page += ManSection("EXIT STATUS", Roff(kExitStatuses));
  return page;
}

}  // namespace xprof
