#include "host/cli/option_values.h"

#include <algorithm>

#include "host/base/choices.h"
#include "host/base/console.h"
#include "host/base/values.h"
#include "host/remote/target_name.h"
#include "target/base/text.h"

namespace xprof {
namespace {

using Text = const std::string&;

constexpr const char* kCallStack = "callstack";

// Scripts quote single items even where no shell takes the quotes away.
std::vector<std::string> ListItems(Text value) {
  std::vector<std::string> items = Split(value, ',');
  for (std::string& item : items) item = Trim(item, " \"");
  std::erase(items, "");
  if (items.empty())
    throw UsageError("'" + value + "' is an empty list", "give names with commas between them");
  return items;
}

const Dimension& DimensionOrColumn(Text name) {
  const auto found = std::ranges::find(Dimensions(), Lower(name),
                                       [](const Dimension& dimension) { return Lower(dimension.header); });
  const bool is_name = std::ranges::count(Dimensions(), name, &Dimension::name) > 0;
  return is_name || found == Dimensions().end() ? FindDimension(name) : *found;
}

void AddSortKeys(Command& command, Text value, bool is_ascending) {
  for (const std::string& column : ListItems(value))
    command.report_options.sort.push_back({column, is_ascending});
}

void AddSubdirectories(const fs::path& directory, std::vector<fs::path>& paths) {
  constexpr size_t kMostDirectories = 2000;
  std::error_code error;
  for (fs::recursive_directory_iterator next(directory, fs::directory_options::skip_permission_denied, error),
       end;
       !error && next != end; next.increment(error)) {
    if (paths.size() >= kMostDirectories)
      return Warn("Only the first 2000 directories under " + directory.string() + " are searched.");
    if (std::error_code ignored; next->is_directory(ignored)) paths.push_back(next->path());
  }
}

}  // namespace

fs::path ExistingDirectory(Text value) {
  std::error_code ignored;
  if (!fs::is_directory(value, ignored)) Warn("There is no directory " + value + " to search.");
  return fs::absolute(value);
}

void SetTarget(Command& command, Text value) {
  for (const std::string& name : Split(value + ",", ',')) TargetName::Parse(name);
  command.target.name = value;
}

void SetEnvironment(Command& command, Text value) {
  if (!Contains(value, "=") || value[0] == '=')
    throw UsageError("'" + value + "' is not an environment setting", "write -env NAME=VALUE");
  command.plan.request.app.environment.push_back(value);
}

void SetDelimiter(Command& command, Text value) {
  constexpr Named<const char*> kNames[] = {
      {"comma", ","}, {"semicolon", ";"}, {"colon", ":"}, {"tab", "\t"}, {"\\t", "\t"}};
  const bool is_literal = value.size() == 1 && value.find_first_of("\"\n\r?") == std::string::npos;
  command.report_options.style.delimiter = is_literal ? value : Choose(kNames, value, "delimiter").value;
}

void SetGrouping(Command& command, Text value) {
  for (const std::string& name : ListItems(value)) {
    if (name == "?") {
      std::vector<std::string> names = NamesOf(Dimensions());
      names.emplace_back(kCallStack);
      throw ChoicesWanted{names};
    }
    if (name == kCallStack || name == "source-function-stack") {
      command.report_options.by_call_stack = true;
    } else {
      command.report_options.group_by.push_back(&DimensionOrColumn(name));
    }
  }
}

void SetSourceObject(Command& command, Text value) {
  const std::string name = value.substr(value.find('=') + 1);
  if (!(value.starts_with("function=") || value.starts_with("computing-task=")) || name.empty()) {
    throw UsageError("'" + value + "' is not a source object", "write -source-object function=NAME");
  }
  command.report_options.source_function = name;
}

void SetTargetSystem(Command& command, Text value) {
  constexpr Named<bool> kKinds[] = {{"ssh", false}, {"mic-native", true}};
  const size_t colon = value.find(':');
  const std::string place = colon == std::string::npos ? "" : value.substr(colon + 1);
  const bool is_card = Choose(kKinds, value.substr(0, colon), "target system").value;
  const bool is_number = place.find_first_not_of("0123456789") == std::string::npos;
  SetTarget(command, is_card && is_number ? "mic" + (place.empty() ? "0" : place) : place);
  command.names_target_system = true;
}

// VTune's old form is KIND[:FLAGS]=DIR, in which r searches below DIR and p puts it first.
void AddSearchDirectory(Command& command, Text value) {
  const size_t equals = value.find('=');
  const std::string prefix = value.substr(0, equals);
  const std::string kind = prefix.substr(0, prefix.find(':'));
  if (equals == std::string::npos || !Contains(" all bin sym src ", " " + kind + " "))
    return command.paths.binaries.push_back(ExistingDirectory(value));
  const std::string flags = prefix.substr(kind.size());
  std::vector<fs::path> found = {ExistingDirectory(value.substr(equals + 1))};
  if (Contains(flags, "r")) AddSubdirectories(fs::path(found[0]), found);
  const auto add = [&](std::vector<fs::path>& paths) {
    paths.insert(Contains(flags, "p") ? paths.begin() : paths.end(), found.begin(), found.end());
  };
  if (kind != "src") add(command.paths.binaries);
  if (kind == "src" || kind == "all") add(command.paths.sources);
}

void SetRanks(Command& command, Text value) {
  constexpr uint64_t kMostRanks = 1 << 22;
  for (const std::string& item : ListItems(value)) {
    const uint64_t first = ParseCount(item.substr(0, item.find('-')), "-ranks");
    const uint64_t last = ParseCount(item.substr(item.find('-') + 1), "-ranks", first);
    for (uint64_t rank = first; rank <= std::min(last, kMostRanks); ++rank)
      command.ranks.insert(static_cast<uint32_t>(rank));
  }
}

void SetDuration(Command& command, Text value) {
  command.plan.request.schedule.duration_ns =
      value == "unlimited" ? 0 : static_cast<uint64_t>(ParseReal(value, "-duration", 0.001, 1e9) * 1e9);
}

void SetResumeAfter(Command& command, Text value) {
  Schedule& schedule = command.plan.request.schedule;
  schedule.resume_after_ns = static_cast<uint64_t>(ParseReal(value, "-resume-after", 0, 1e9) * 1e9);
  schedule.starts_paused = schedule.resume_after_ns != 0;
}

void AddFilter(Command& command, Text value) {
  const size_t equals = value.find('=');
  if (equals == std::string::npos) {
    // The flame graph recipes name a column, and expect nothing of it.
    if (!Lower(value).ends_with(" stack"))
      Say("-filter " + std::string(DimensionOrColumn(value).name) +
          " has no =VALUE, so it keeps everything.");
    return;
  }
  const bool is_negated = equals > 0 && value[equals - 1] == '!';
  command.selection.filters.push_back(
      {&DimensionOrColumn(Trim(value.substr(0, equals - (is_negated ? 1 : 0)))),
       Trim(value.substr(equals + 1)), is_negated});
}

void SetTimeFilter(Command& command, Text value) {
  const size_t colon = value.find(':');
  const auto instant = [](Text text, uint64_t open) {
    return text.empty() ? open : static_cast<uint64_t>(ParseReal(text, "-time-filter", 0, 1e9) * 1e9);
  };
  Selection& selection = command.selection;
  if (colon != std::string::npos) {
    selection.from_ns = instant(value.substr(0, colon), 0);
    selection.until_ns = instant(value.substr(colon + 1), UINT64_MAX);
  }
  if (colon == std::string::npos || selection.from_ns >= selection.until_ns) {
    throw UsageError("'" + value + "' is not a span of time",
                     "write -time-filter FROM:UNTIL in seconds; either may be left out");
  }
}

void AddColumns(Command& command, Text value) {
  for (const std::string& column : ListItems(value)) command.report_options.columns.push_back(column);
}

void SortAscending(Command& command, Text value) { AddSortKeys(command, value, true); }
void SortDescending(Command& command, Text value) { AddSortKeys(command, value, false); }

void SetShowAs(Command& command, Text value) {
  constexpr Named<char> kUnits[] = {{"values", 'v'}, {"samples", 's'}, {"percent", 'p'}};
  const char unit = Choose(kUnits, value, "unit").value;
  command.selection.counts_samples = unit == 's';
  command.report_options.shows_percent = unit == 'p';
}

void SetReportKnob(Command& command, Text value) {
  constexpr Named<bool> kSettings[] = {{"show-issues=true", true}, {"show-issues=false", false}};
  command.report_options.shows_advice = Choose(kSettings, value, "report knob").value;
}

void SetLoopMode(Command& /*command*/, Text value) {
  if (value != "function-only")
    throw UsageError("xprof does not find loops", "use -group-by source-line, or -loop-mode function-only");
}

}  // namespace xprof
