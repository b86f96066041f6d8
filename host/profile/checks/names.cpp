// Whether the sampled code has names.
#include <fmt/format.h>

#include <algorithm>

#include "host/profile/checks/checks.h"
#include "target/protocol/text.h"

namespace xprof {
namespace {

std::string WhyUnnamed(const ImageInfo& image) {
  if (image.record.kind == ImageKind::kKernel && image.symbols == nullptr)
    return "hidden, or of another boot; run 'sudo sysctl kernel.kptr_restrict=0'";
  if (image.record.kind == ImageKind::kAnonymous)
    return "generated code; have its runtime write a perf map or a jitdump";
  if (image.record.kind == ImageKind::kUnmapped) return "outside every known mapping";
  if (image.symbols == nullptr) return "it could not be read on the target";
  return image.symbols->problem.empty() ? "stripped" : image.symbols->problem;
}

}  // namespace

void CheckSymbols(const Profile& profile, Findings& findings) {
  constexpr double kRealShare = 5;
  constexpr size_t kMostModules = 4;
  std::vector<std::pair<uint64_t, uint32_t>> unnamed(profile.images.size());
  for (const Sample& sample : profile.samples) {
    const FunctionInfo& function = profile.functions[profile.InnermostSite(sample).function];
    if (profile.IsSampled(sample) && !function.symbol->is_named && function.image != kNoImage)
      unnamed[function.image] = {unnamed[function.image].first + sample.count, function.image};
  }
  std::ranges::sort(unnamed, std::greater());
  std::vector<std::string> modules;
  for (const auto& [count, image] : unnamed) {
    const double share = Percent(count, profile.SampledCount());
    if (share < kRealShare || modules.size() == kMostModules) break;
    modules.push_back(fmt::format("{} ({:.0f} % of the samples; {})",
                                  BaseName(profile.images[image].record.path), share,
                                  WhyUnnamed(profile.images[image])));
  }
  if (modules.empty()) return;
  findings.push_back(Note("Symbols are missing for " + Join(modules, ", ") +
                          ". Install debug symbols or find an unstripped copy, "
                          "then run 'xprof -finalize -search-dir DIR'."));
}

}  // namespace xprof
