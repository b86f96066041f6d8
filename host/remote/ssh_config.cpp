#include "host/remote/ssh_config.h"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "host/base/files.h"
#include "host/base/values.h"
#include "target/base/text.h"

namespace xprof {
namespace {

using Settings = std::map<std::string, std::string>;
using Words = std::vector<std::string>;

Words SplitWords(const std::string& text) {
  Words words;
  std::istringstream in(text);
  for (std::string word; in >> std::quoted(word) && !word.starts_with('#');) words.push_back(word);
  return words;
}

bool MatchesPatterns(const Words& patterns, const std::string& name) {
  bool matches = false;
  for (const std::string& pattern : patterns) {
    const bool is_negated = pattern.starts_with('!');
    if (fnmatch(pattern.c_str() + (is_negated ? 1 : 0), name.c_str(), FNM_CASEFOLD) != 0) continue;
    if (is_negated) return false;
    matches = true;
  }
  return matches;
}

// Criteria other than these three never match.
bool MatchesCriteria(const Words& criteria, const std::string& alias, const Settings& settings) {
  for (size_t at = 0; at < criteria.size(); ++at) {
    const std::string kind = Lower(criteria[at]);
    if (kind == "all") continue;
    const std::string& name =
        kind == "host" && settings.contains("hostname") ? settings.at("hostname") : alias;
    if ((kind != "host" && kind != "originalhost") || ++at == criteria.size() ||
        !MatchesPatterns(Split(criteria[at], ','), name))
      return false;
  }
  return true;
}

Words Glob(const std::string& pattern, const fs::path& base) {
  glob_t found{};
  glob(pattern.starts_with('~') ? pattern.c_str() : (base / pattern).c_str(), GLOB_TILDE, nullptr, &found);
  Words paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth of Include is bounded.
void ReadFile(const std::string& path, const fs::path& base, const std::string& alias, int depth,
              Settings& settings) {
  constexpr int kMaxDepth = 16;
  bool applies = true;
  for (const std::string& raw : Split(ReadSmallFile(path), '\n')) {
    const std::string line = Trim(raw);
    const size_t gap = line.find_first_of(" \t=");
    if (gap == std::string::npos || line[0] == '#') continue;
    const std::string keyword = Lower(line.substr(0, gap));
    const std::string value = line.substr(std::min(line.size(), line.find_first_not_of(" \t=", gap)));
    const Words words = SplitWords(value);
    if (keyword == "host" || keyword == "match") {
      applies = keyword == "host" ? MatchesPatterns(words, alias) : MatchesCriteria(words, alias, settings);
    } else if (!applies || words.empty()) {
      continue;
    } else if (keyword == "include") {
      for (const std::string& pattern : depth < kMaxDepth ? words : Words()) {
        for (const std::string& included : Glob(pattern, base))
          ReadFile(included, base, alias, depth + 1, settings);
      }
    } else if (keyword == "proxycommand" || keyword == "proxyjump") {
      const bool is_first = !settings.contains("proxycommand") && !settings.contains("proxyjump");
      if (is_first) settings[keyword] = keyword == "proxyjump" ? words[0] : value;
    } else {
      settings.try_emplace(keyword, keyword == "hostname" ? words[0] : Lower(words[0]));
    }
  }
}

}  // namespace

Settings ReadSshSettings(const std::string& file, const std::string& alias) {
  Settings settings;
  const fs::path own = HomeDirectory() / ".ssh";
  ReadFile(file.empty() ? (own / "config").string() : file, own, alias, 0, settings);
  if (file.empty()) ReadFile("/etc/ssh/ssh_config", "/etc/ssh", alias, 0, settings);
  return settings;
}

}  // namespace xprof
