#include "host/cli/option_names.h"

#include <algorithm>
#include <vector>

#include "host/base/choices.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// From the best to the worst.
enum class NameMatch : uint8_t {
  kExact,       // The whole name, or the short one.
  kAllWords,    // The start of each word: rep-out for report-output.
  kFirstWords,  // The start of each of the first words: cumul for cumulative-threshold-percent.
  kNone,
};

std::vector<OptionName> AllOptionNames() {
  std::vector<OptionName> names;
  for (const Option& option : Options()) {
    const std::string name(option.name);
    names.push_back({.name = name, .option = &option});
    if (option.IsSwitch()) names.push_back({.name = "no-" + name, .option = &option, .is_negated = true});
  }
  return names;
}

NameMatch MatchOf(const std::string& typed, const OptionName& candidate) {
  if (typed.empty()) return NameMatch::kNone;
  const bool is_short_name = typed == candidate.option->short_name && !candidate.is_negated;
  if (typed == candidate.name || is_short_name) return NameMatch::kExact;

  const std::vector<std::string> typed_words = Split(typed, '-');
  const std::vector<std::string> words = Split(candidate.name, '-');
  if (typed_words.size() > words.size()) return NameMatch::kNone;
  for (size_t index = 0; index < typed_words.size(); ++index) {
    const std::string& start = typed_words[index];
    if (start.empty() || !words[index].starts_with(start)) return NameMatch::kNone;
  }
  return typed_words.size() == words.size() ? NameMatch::kAllWords : NameMatch::kFirstWords;
}

// A newer option must not take a shortened name from an older one, nor make it ambiguous: scripts use those.
std::vector<OptionName> OldestMatches(const std::string& typed, std::vector<OptionName> candidates) {
  uint8_t oldest = UINT8_MAX;
  for (const OptionName& candidate : candidates) {
    const NameMatch match = MatchOf(typed, candidate);
    if (match == NameMatch::kExact) return {candidate};
    if (match != NameMatch::kNone) oldest = std::min(oldest, candidate.option->release);
  }
  std::erase_if(candidates, [&](const OptionName& candidate) { return candidate.option->release > oldest; });
  return candidates;
}

std::vector<OptionName> BestMatches(const std::string& typed, const std::vector<OptionName>& candidates) {
  NameMatch best = NameMatch::kNone;
  for (const OptionName& candidate : candidates) best = std::min(best, MatchOf(typed, candidate));
  if (best == NameMatch::kNone) return {};

  std::vector<OptionName> matches;
  for (const OptionName& candidate : candidates) {
    if (MatchOf(typed, candidate) == best) matches.push_back(candidate);
  }
  // An option that does nothing here should not make a working one ambiguous.
  const auto has_effect = [](const OptionName& match) { return match.option->HasEffect(); };
  if (std::ranges::any_of(matches, has_effect)) std::erase_if(matches, std::not_fn(has_effect));
  return matches;
}

}  // namespace

OptionName FindOption(const std::string& typed) {
  const std::vector<OptionName> candidates = AllOptionNames();
  const std::vector<OptionName> matches = BestMatches(typed, OldestMatches(typed, candidates));
  if (matches.size() == 1) return matches.front();
  if (matches.size() > 1) {
    throw UsageError("-" + typed + " is ambiguous", "write one of -" + Join(NamesOf(matches), ", -"));
  }

  const std::string nearest = Nearest(typed, NamesOf(candidates));
  throw UsageError("unknown option -" + typed,
                   nearest.empty() ? "see 'xprof -help'" : "did you mean -" + nearest + "?");
}

}  // namespace xprof
