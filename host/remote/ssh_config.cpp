#include "host/remote/ssh_config.h"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <iomanip>
#include <optional>
#include <sstream>
#include <utility>
#include <vector>

#include "host/base/files.h"
#include "host/base/values.h"
#include "target/base/text.h"

namespace xprof {
namespace {

using Words = std::vector<std::string>;

struct ConfigLine {
  std::string keyword;  // In lower case.
  std::string value;    // The rest of the line, as it is.
  Words words;          // The same, without quotes and a comment.
};

Words SplitWords(const std::string& text) {
  Words words;
  std::istringstream in(text);
  while (true) {
    std::string word;
    in >> std::quoted(word);
    if (!in || word.starts_with('#')) return words;
    words.push_back(word);
  }
}

// Nothing for a comment or an empty line.
std::optional<ConfigLine> ParseConfigLine(const std::string& text) {
  constexpr const char* kSeparators = " \t=";
  const std::string line = Trim(text);
  const size_t keyword_end = line.find_first_of(kSeparators);
  if (keyword_end == std::string::npos || line.starts_with('#')) return std::nullopt;
  const size_t value_start = std::min(line.size(), line.find_first_not_of(kSeparators, keyword_end));
  const std::string value = line.substr(value_start);
  return ConfigLine{
      .keyword = Lower(line.substr(0, keyword_end)), .value = value, .words = SplitWords(value)};
}

bool MatchesPatterns(const Words& patterns, const std::string& name) {
  bool matches = false;
  for (const std::string& pattern : patterns) {
    const bool is_negated = pattern.starts_with('!');
    const std::string wildcard = is_negated ? pattern.substr(1) : pattern;
    if (fnmatch(wildcard.c_str(), name.c_str(), FNM_CASEFOLD) != 0) continue;
    if (is_negated) return false;
    matches = true;
  }
  return matches;
}

// A relative pattern starts at `base`.
Words Glob(const std::string& pattern, const fs::path& base) {
  const fs::path full_pattern = pattern.starts_with('~') ? fs::path(pattern) : base / pattern;
  glob_t found{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): it is safe while no thread changes the environment or the locale.
  glob(full_pattern.c_str(), GLOB_TILDE, /*errfunc=*/nullptr, &found);
  Words paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

// NOLINTBEGIN(misc-no-recursion): the depth of Include is bounded.
class SshConfigReader {
 public:
  explicit SshConfigReader(std::string alias) : alias_(std::move(alias)) {}

  const SshSettings& settings() const { return settings_; }

  void ReadFile(const std::string& path, const fs::path& include_base, int depth = 0) {
    bool section_applies = true;
    for (const std::string& text : Split(ReadSmallFile(path), '\n')) {
      const std::optional<ConfigLine> line = ParseConfigLine(text);
      if (!line) continue;
      if (line->keyword == "host") {
        section_applies = MatchesPatterns(line->words, alias_);
      } else if (line->keyword == "match") {
        section_applies = MatchesCriteria(line->words);
      } else if (section_applies && line->keyword == "include") {
        Include(line->words, include_base, depth + 1);
      } else if (section_applies && !line->words.empty()) {
        SetUnlessSet(*line);
      }
    }
  }

 private:
  void Include(const Words& patterns, const fs::path& base, int depth) {
    constexpr int kMaxDepth = 16;  // As in OpenSSH.
    if (depth > kMaxDepth) return;
    for (const std::string& pattern : patterns) {
      for (const std::string& path : Glob(pattern, base)) ReadFile(path, base, depth);
    }
  }

  // Criteria other than all, host and originalhost never match.
  bool MatchesCriteria(const Words& words) const {
    for (size_t index = 0; index < words.size(); ++index) {
      const std::string criterion = Lower(words[index]);
      if (criterion == "all") continue;
      if (criterion != "host" && criterion != "originalhost") return false;

      ++index;  // To its list of patterns.
      if (index == words.size()) return false;
      const bool sees_real_name = criterion == "host" && settings_.contains("hostname");
      const std::string& name = sees_real_name ? settings_.at("hostname") : alias_;
      if (!MatchesPatterns(Split(words[index], ','), name)) return false;
    }
    return true;
  }

  void SetUnlessSet(const ConfigLine& line) {
    const bool is_proxy = line.keyword == "proxycommand" || line.keyword == "proxyjump";
    const bool has_proxy = settings_.contains("proxycommand") || settings_.contains("proxyjump");
    if (is_proxy && has_proxy) return;  // Whichever of the two comes first wins.

    if (line.keyword == "proxycommand") {
      settings_.try_emplace(line.keyword, line.value);
    } else if (line.keyword == "proxyjump" || line.keyword == "hostname") {
      settings_.try_emplace(line.keyword, line.words[0]);
    } else {
      settings_.try_emplace(line.keyword, Lower(line.words[0]));
    }
  }

  const std::string alias_;
  SshSettings settings_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

SshSettings ReadSshSettings(const std::string& file, const std::string& alias) {
  SshConfigReader reader(alias);
  const fs::path user_directory = HomeDirectory() / ".ssh";
  if (file.empty()) {
    reader.ReadFile(user_directory / "config", user_directory);
    reader.ReadFile("/etc/ssh/ssh_config", "/etc/ssh");
  } else {
    reader.ReadFile(file, user_directory);
  }
  return reader.settings();
}

}  // namespace xprof
