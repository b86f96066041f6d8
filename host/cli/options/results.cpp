// The options that say where results, binaries and sources are.
#include <algorithm>

#include "host/base/console.h"
#include "host/cli/options.h"
#include "target/base/text.h"

namespace xprof {
namespace {

fs::path DirectoryToSearch(const std::string& name) {
  std::error_code ignored;
  if (!fs::is_directory(name, ignored)) Warn("There is no directory " + name + " to search.");
  return fs::absolute(name);
}

std::vector<fs::path> WithSubdirectories(const fs::path& top) {
  // Every binary is looked for in each of them, so a whole file system would take too long.
  constexpr size_t kMostDirectories = 2000;
  std::vector<fs::path> directories = {top};
  std::error_code error;
  fs::recursive_directory_iterator entry(top, fs::directory_options::skip_permission_denied, error);
  while (!error && entry != fs::recursive_directory_iterator()) {
    if (directories.size() >= kMostDirectories) {
      Warn("Only the first " + std::to_string(kMostDirectories) + " directories under " + top.string() +
           " are searched.");
      break;
    }
    std::error_code ignored;
    if (entry->is_directory(ignored)) directories.push_back(entry->path());
    entry.increment(error);
  }
  return directories;
}

// Takes DIR, or VTune's old form KIND[:FLAGS]=DIR. The flag r searches below DIR too, and p puts it first.
void AddSearchDirectory(Command& command, const std::string& value) {
  struct SearchKind {
    std::string_view name;
    bool has_binaries = false;
    bool has_sources = false;
  };
  constexpr SearchKind kKinds[] = {{.name = "all", .has_binaries = true, .has_sources = true},
                                   {.name = "bin", .has_binaries = true},
                                   {.name = "sym", .has_binaries = true},
                                   {.name = "src", .has_sources = true}};

  const size_t equals = value.find('=');
  const std::string prefix = value.substr(0, equals);
  const SearchKind* kind = std::ranges::find(kKinds, prefix.substr(0, prefix.find(':')), &SearchKind::name);
  if (equals == std::string::npos || kind == std::end(kKinds)) {
    command.paths.binaries.push_back(DirectoryToSearch(value));
    return;
  }

  const std::string flags = prefix.substr(kind->name.size());
  const fs::path top = DirectoryToSearch(value.substr(equals + 1));
  const std::vector<fs::path> directories = Contains(flags, "r") ? WithSubdirectories(top) : std::vector{top};
  const auto add_to = [&](std::vector<fs::path>& paths) {
    const auto position = Contains(flags, "p") ? paths.begin() : paths.end();
    paths.insert(position, directories.begin(), directories.end());
  };
  if (kind->has_binaries) add_to(command.paths.binaries);
  if (kind->has_sources) add_to(command.paths.sources);
}

constexpr Option kOptionsOfResults[] = {
    {.name = "result-dir",
     .short_name = "r",
     .value = "DIR",
     .completion = Completion::kDirectory,
     .actions = kActionsOnResult.With(Action::kControl),
     .help = "The result: r@@@{at} for a new one, else the latest",
     .apply = [](Command& command, const std::string& value) { command.results.push_back(value); }},
    {.name = "user-data-dir",
     .value = "DIR",
     .completion = Completion::kDirectory,
     .actions = kActionsOnResult.With(Action::kControl).With(Action::kSelfTest),
     .help = "Where results are, if not in the current directory",
     .apply = [](Command& command, const std::string& value) { command.user_data_dir = value; }},
    {.name = "search-dir",
     .value = "DIR",
     .completion = Completion::kDirectory,
     .actions = kActionsOnResult.With(Action::kSelfTest),
     .help = "Look there for binaries, libraries and debug files; repeatable",
     .apply = AddSearchDirectory},
    {.name = "source-search-dir",
     .value = "DIR",
     .completion = Completion::kDirectory,
     .actions = kActionsOnResult,
     .help = "Look there for sources that have moved; repeatable",
     .apply = [](Command& command,
                 const std::string& value) { command.paths.sources.push_back(DirectoryToSearch(value)); }},
    {.name = "sysroot",
     .value = "DIR",
     .completion = Completion::kDirectory,
     .actions = kActionsOnResult.With(Action::kSelfTest),
     .help = "A copy of the target's file system",
     .apply = [](Command& command,
                 const std::string& value) { command.paths.sysroot = DirectoryToSearch(value); }},
};

}  // namespace

std::span<const Option> OptionsOfResults() { return kOptionsOfResults; }

}  // namespace xprof
