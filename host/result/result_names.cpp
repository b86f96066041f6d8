#include "host/result/result_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>
#include <utility>

#include "host/result/manifest.h"

namespace xprof {
namespace {

constexpr std::string_view kCounterMark = "@@@";
constexpr std::string_view kAnalysisMark = "{at}";
constexpr const char* kDefaultPrefix = "r";

// One counter serves all analysis types, so only what comes before the counter has to match. A file counts
// only if its name is as long as a result's, so that "r2024-notes.txt" does not.
uint64_t NextCounter(const fs::path& parent, const std::string& prefix, size_t name_length) {
  uint64_t next = 0;
  for (const fs::path& entry : ListDirectory(parent)) {
    const std::string name = entry.filename();
    const std::optional<unsigned> number = NumberAfter(prefix, name);
    if (!number) continue;
    std::error_code ignored;
    if (fs::is_directory(entry, ignored) || name.size() == name_length) {
      next = std::max(next, uint64_t{*number} + 1);
    }
  }
  return next;
}

}  // namespace

bool HasCounter(const std::string& pattern) { return pattern.find(kCounterMark) != std::string::npos; }

fs::path ExpandResultPattern(std::string pattern, const std::string& analysis_code) {
  while (true) {
    const size_t mark = pattern.find(kAnalysisMark);
    if (mark == std::string::npos) break;
    pattern.replace(mark, kAnalysisMark.size(), analysis_code);
  }
  fs::path path = fs::absolute(pattern).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();  // It ended with a slash.

  std::string name = path.filename();
  const size_t start = name.find(kCounterMark);
  if (start == std::string::npos) return path;
  const size_t digits = std::min(name.find_first_not_of('@', start), name.size()) - start;
  const uint64_t counter = NextCounter(path.parent_path(), name.substr(0, start), name.size());
  name.replace(start, digits, fmt::format("{:0{}}", counter, digits));
  return path.replace_filename(name);
}

fs::path LatestResult(const fs::path& parent) {
  std::pair<std::optional<unsigned>, fs::path> highest_numbered;
  std::pair<fs::file_time_type, fs::path> newest{fs::file_time_type::min(), {}};
  for (const fs::path& entry : ListDirectory(parent)) {
    std::error_code error;
    const fs::file_time_type made = fs::last_write_time(entry / kManifestName, error);
    if (error) continue;
    highest_numbered = std::max(highest_numbered, {NumberAfter(kDefaultPrefix, entry.filename()), entry});
    newest = std::max(newest, {made, entry});
  }
  if (newest.second.empty()) {
    throw Error("there is no result in " + (parent == "." ? "the current directory" : parent.string()),
                "name one with -r DIR, or make one with 'xprof -- app'");
  }

  // The highest number wins among numbered results, since copying changes times.
  const bool newest_is_numbered = NumberAfter(kDefaultPrefix, newest.second.filename()).has_value();
  return newest_is_numbered ? highest_numbered.second : newest.second;
}

std::optional<unsigned> NumberAfter(const std::string& prefix, const std::string& name) {
  if (!name.starts_with(prefix)) return std::nullopt;
  unsigned number = 0;
  const auto parsed = std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
  if (parsed.ec != std::errc()) return std::nullopt;
  return number;
}

}  // namespace xprof
