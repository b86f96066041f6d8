// Whether the sampled code has its names, and the right ones.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

#include "host/diagnosis/checks/checks.h"
#include "host/diagnosis/checks/name_gaps.h"
#include "host/model/activity.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr const char* kFindDebugParts =
    "Put a sound file of the same build into DIR, then run 'xprof -finalize -search-dir DIR'.";
constexpr const char* kRebuildWithoutSplit = "Build it without -gsplit-dwarf, and profile it again.";

// Adds up the samples of modules that lack something, and words those that matter: one note for each remedy.
class GapTally {
 public:
  explicit GapTally(const Profile& profile) : total_(profile.SampledCount()) {}

  void Add(const ImageRecord& image, const NameGap& gap, uint64_t count) {
    counts_[{gap, ComesWithTheSystem(image)}][BaseName(image.path)] += count;
  }

  void Report(const std::string& opening, Findings& findings) const {
    constexpr size_t kMostEntries = 4;
    std::vector<Entry> entries = Entries();
    std::ranges::stable_sort(entries, std::greater(), &Entry::count);
    entries.resize(std::min(entries.size(), kMostEntries));

    while (!entries.empty()) {
      const std::string remedy = entries.front().gap.remedy;
      std::vector<std::string> parts;
      for (const Entry& entry : entries) {
        if (entry.gap.remedy != remedy) continue;
        parts.push_back(fmt::format("{} ({:.0f} % of the samples; {})", entry.subject,
                                    Percent(entry.count, total_), entry.gap.cause));
      }
      findings.push_back(Note(Trim(fmt::format("{} {}. {}", opening, Join(parts, ", "), remedy))));
      std::erase_if(entries, [&](const Entry& entry) { return entry.gap.remedy == remedy; });
    }
  }

 private:
  struct Entry {
    std::string subject;
    NameGap gap;
    uint64_t count = 0;
  };

  // Nearly every system is stripped, and its code is seldom the user's to change. So that is worth a word
  // only when it hides much of a profile that is long enough to be read function by function.
  bool Matters(uint64_t count, bool is_of_system) const {
    constexpr double kLeastPercent = 5;
    constexpr uint64_t kLeastSamples = 5;
    constexpr double kLeastPercentOfSystem = 25;
    constexpr uint64_t kLeastSamplesOfSystem = 250;
    const double percent = Percent(count, total_);
    if (is_of_system) return percent >= kLeastPercentOfSystem && count >= kLeastSamplesOfSystem;
    return percent >= kLeastPercent && count >= kLeastSamples;
  }

  // Modules that do not matter one by one may do so together, as in a job of many small programs.
  std::vector<Entry> Entries() const {
    std::vector<Entry> entries;
    for (const auto& [kind, modules] : counts_) {
      const auto& [gap, is_of_system] = kind;
      uint64_t rest = 0;
      size_t rest_modules = 0;
      for (const auto& [module, count] : modules) {
        if (Matters(count, is_of_system)) {
          entries.push_back({module, gap, count});
        } else {
          rest += count;
          ++rest_modules;
        }
      }
      if (Matters(rest, is_of_system)) {
        entries.push_back({fmt::format("{} small modules", rest_modules), gap, rest});
      }
    }
    return entries;
  }

  uint64_t total_;
  // By the gap and whether the module comes with the system, then by the module's name.
  std::map<std::pair<NameGap, bool>, std::map<std::string, uint64_t>> counts_;
};

void CheckUnnamedCode(const Profile& profile, const std::vector<uint64_t>& samples_by_stack,
                      Findings& findings) {
  std::map<uint32_t, uint64_t> unnamed;  // By image.
  for (size_t stack = 0; stack < samples_by_stack.size(); ++stack) {
    if (samples_by_stack[stack] == 0) continue;
    const FrameInfo& frame = profile.frames[profile.stacks[stack].frame];
    const FunctionInfo& function = profile.functions[profile.sites[frame.first_site].function];
    if (!function.symbol->is_named && function.image != kNoImage) {
      unnamed[frame.image] += samples_by_stack[stack];
    }
  }

  GapTally tally(profile);
  for (const auto& [index, count] : unnamed) {
    const ImageInfo& image = profile.images[index];
    // The summary says what this time is, and the runtime's own names would add nothing to that.
    if (IsParallelRuntime(BaseName(image.record.path))) continue;
    const std::optional<NameGap> gap = WhyUnnamed(image, profile.IsImport());
    if (gap) tally.Add(image.record, *gap, count);
  }
  tally.Report("Symbols are missing for", findings);
}

// Callers lose their inlined frames too, so a sample counts if such a module is anywhere in its stack.
void CheckDebugData(const Profile& profile, const std::vector<uint64_t>& samples_by_stack,
                    Findings& findings) {
  const auto lacks_data = [](const ImageInfo& image) {
    return image.symbols != nullptr && !image.symbols->debug_problem.empty();
  };
  if (std::ranges::none_of(profile.images, lacks_data)) return;

  // By stack: the innermost of its modules that lacks data.
  std::vector<uint32_t> nearest(profile.stacks.size(), kNoImage);
  std::map<uint32_t, uint64_t> affected;  // By image.
  for (size_t stack = 0; stack < profile.stacks.size(); ++stack) {
    const StackNode& node = profile.stacks[stack];
    const uint32_t image = profile.frames[node.frame].image;
    nearest[stack] = lacks_data(profile.images[image]) ? image : nearest[node.parent];
    if (nearest[stack] != kNoImage) affected[nearest[stack]] += samples_by_stack[stack];
  }

  GapTally tally(profile);
  for (const auto& [index, count] : affected) {
    const ImageInfo& image = profile.images[index];
    const std::string& cause = image.symbols->debug_problem;
    const bool needs_rebuild = cause == ImageSymbols::kFunctionsWithoutLength;
    tally.Add(image.record, {cause, needs_rebuild ? kRebuildWithoutSplit : kFindDebugParts}, count);
  }
  tally.Report("Inlined functions or source lines are missing for", findings);
}

// A frame counts even where its caller has told which function it is, since its lines are the shared copy's.
void CheckFoldedCode(const Profile& profile, const std::vector<uint64_t>& samples_by_stack,
                     Findings& findings) {
  constexpr double kLeastPercent = 5;
  const auto is_folded = [](const FunctionInfo& function) { return function.symbol->is_folded; };
  if (std::ranges::none_of(profile.functions, is_folded)) return;

  std::map<std::string, uint64_t> folded;  // By name.
  uint64_t sum = 0;
  for (size_t stack = 0; stack < samples_by_stack.size(); ++stack) {
    const FrameInfo& frame = profile.frames[profile.stacks[stack].frame];
    const ImageInfo& image = profile.images[frame.image];
    if (samples_by_stack[stack] == 0 || image.symbols == nullptr || ComesWithTheSystem(image.record)) {
      continue;
    }
    const CodeLocation* location = image.symbols->LocationAt(frame.offset);
    if (location == nullptr) continue;
    const FunctionSymbol& function = image.symbols->functions[location->sites.front().function];
    if (!function.is_folded) continue;
    folded[function.name] += samples_by_stack[stack];
    sum += samples_by_stack[stack];
  }

  const double percent = Percent(sum, profile.SampledCount());
  if (percent < kLeastPercent) return;
  const auto heaviest = std::ranges::max_element(folded, {}, [](const auto& entry) { return entry.second; });
  findings.push_back(Note(fmt::format(
      "{:.0f} % of the samples are in code that identical functions share, most in {}. A frame has one name "
      "only where its caller's debug data proves it, and its lines may be those of another. To keep them "
      "apart, link without --icf, and give GCC -fno-ipa-icf.",
      percent, heaviest->first)));
}

}  // namespace

void CheckSymbols(const Profile& profile, Findings& findings) {
  std::vector<uint64_t> samples_by_stack(profile.stacks.size());
  for (const Sample& sample : profile.samples) {
    if (profile.IsSampled(sample)) samples_by_stack[sample.stack] += sample.count;
  }
  CheckUnnamedCode(profile, samples_by_stack, findings);
  CheckDebugData(profile, samples_by_stack, findings);
  CheckFoldedCode(profile, samples_by_stack, findings);
}

}  // namespace xprof
