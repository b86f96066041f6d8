#include "host/cli/options/report_values.h"

#include <algorithm>

#include "host/base/choices.h"
#include "host/base/console.h"
#include "host/base/values.h"
#include "host/cli/option_values.h"
#include "host/report/titles.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// VTune lets the user name a grouping by the title of its column too.
const Dimension& DimensionTheUserMeans(const std::string& word) {
  const bool is_name = std::ranges::count(Dimensions(), word, &Dimension::name) > 0;
  if (!is_name) {
    for (const Dimension& dimension : Dimensions()) {
      if (Lower(dimension.header) == Lower(word)) return dimension;
    }
  }
  return FindDimension(word);
}

}  // namespace

void SetDelimiter(Command& command, const std::string& value) {
  constexpr Named<const char*> kDelimiters[] = {
      {"comma", ","}, {"semicolon", ";"}, {"colon", ":"}, {"tab", "\t"}, {"\\t", "\t"}};
  // Quotes and line ends have a meaning in CSV already, and a question mark asks for the names.
  const bool is_literal = value.size() == 1 && value.find_first_of("\"\n\r?") == std::string::npos;
  command.report_options.style.delimiter = is_literal ? value : Choose(kDelimiters, value, "delimiter").value;
}

void AddGrouping(Command& command, const std::string& value) {
  for (const std::string& word : ListItems(value)) {
    if (word == "?") {
      std::vector<std::string> names = NamesOf(Dimensions());
      names.emplace_back(kCallStackGrouping);
      throw UnknownChoice("grouping", word, names);
    }
    if (word == kCallStackGrouping || word == "source-function-stack") {
      command.report_options.by_call_stack = true;
    } else {
      command.report_options.group_by.push_back(&DimensionTheUserMeans(word));
    }
  }
}

void SetSourceObject(Command& command, const std::string& value) {
  const bool has_known_kind = value.starts_with("function=") || value.starts_with("computing-task=");
  const std::string name = has_known_kind ? value.substr(value.find('=') + 1) : "";
  if (name.empty()) {
    throw UsageError("'" + value + "' is not a source object", "write -source-object function=NAME");
  }
  command.report_options.source_function = name;
}

// Takes NAME=VALUE or NAME!=VALUE.
void AddFilter(Command& command, const std::string& value) {
  const size_t equals = value.find('=');
  if (equals == std::string::npos) {
    // Recipes for flame graphs give the title of the stack's column, and expect nothing of it.
    if (Lower(value).ends_with(Lower(title::kStackSuffix))) return;
    Say("-filter " + std::string(DimensionTheUserMeans(value).name) +
        " has no =VALUE, so it keeps everything.");
    return;
  }

  std::string name = value.substr(0, equals);
  const bool is_negated = name.ends_with('!');
  if (is_negated) name.pop_back();
  const std::string wanted = Trim(value.substr(equals + 1));
  if (Trim(name) == "under") {
    command.selection.stack_filters.push_back({.function = wanted, .is_negated = is_negated});
    return;
  }
  command.selection.filters.push_back(
      {.dimension = &DimensionTheUserMeans(Trim(name)), .value = wanted, .is_negated = is_negated});
}

void SetTimeFilter(Command& command, const std::string& value) {
  const auto not_a_span = [&] {
    return UsageError("'" + value + "' is not a span of time",
                      "write -time-filter FROM:UNTIL in seconds; either may be left out");
  };
  const size_t colon = value.find(':');
  if (colon == std::string::npos) throw not_a_span();

  const std::string from = value.substr(0, colon);
  const std::string until = value.substr(colon + 1);
  Selection& selection = command.selection;
  selection.from_ns = from.empty() ? 0 : ParseSecondsAsNs(from, "-time-filter");
  selection.until_ns = until.empty() ? UINT64_MAX : ParseSecondsAsNs(until, "-time-filter");
  if (selection.from_ns >= selection.until_ns) throw not_a_span();
}

void AddColumns(Command& command, const std::string& value) {
  for (const std::string& column : ListItems(value)) command.report_options.columns.push_back(column);
}

void AddAscendingSortKeys(Command& command, const std::string& value) {
  for (const std::string& column : ListItems(value)) {
    command.report_options.sort.push_back({.column = column, .is_ascending = true});
  }
}

void AddDescendingSortKeys(Command& command, const std::string& value) {
  for (const std::string& column : ListItems(value)) {
    command.report_options.sort.push_back({.column = column, .is_ascending = false});
  }
}

}  // namespace xprof
