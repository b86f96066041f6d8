#include "host/advice/rules/places.h"

#include <fmt/format.h>

#include "host/base/escape.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// The standard library's templates are part of the program, and so is a static C library, which has no lines.
// Neither is the user's to change.
bool IsInOwnSource(const Profile& profile, const Site& site) {
  const std::string& path = profile.files[site.file]->path;
  return site.line != 0 && !path.starts_with("/usr/include/") && !Contains(path, "/include/c++/") &&
         !Contains(path, "/lib/gcc/");
}

// Null if the stack has no own code.
const Site* InnermostOwnSite(const TimeUse& use, uint32_t stack) {
  constexpr int kMostFramesTried = 32;
  const Profile& profile = use.profile;
  const Site* innermost = nullptr;
  for (int count = 0; count < kMostFramesTried; ++count) {
    stack = use.activities[stack].own_stack;
    if (stack == kRootStack) break;
    const std::span<const Site> sites = profile.SitesOf(profile.frames[profile.stacks[stack].frame]);
    for (auto site = sites.rbegin(); site != sites.rend(); ++site) {
      if (IsInOwnSource(profile, *site)) return &*site;
    }
    if (innermost == nullptr) innermost = &sites.back();
    stack = profile.stacks[stack].parent;
  }
  return innermost;
}

}  // namespace

std::string DescribeSite(const Profile& profile, const Site& site) {
  const FunctionInfo& function = profile.functions[site.function];
  if (site.line == 0) return fmt::format("{} in {}", function.symbol->name, profile.ModuleName(function));
  return fmt::format("{}:{} in {}", BaseName(profile.files[site.file]->path), site.line,
                     function.symbol->name);
}

void SourcePlaces::Add(uint32_t stack, uint64_t time_ns) {
  any_stack_ = stack;
  if (const Site* site = InnermostOwnSite(use_, stack))
    ns_by_site_[{site->function, site->file, site->line}] += time_ns;
}

std::string SourcePlaces::DescribeHeaviest() const {
  const Profile& profile = use_.profile;
  if (ns_by_site_.empty()) {
    return profile.ModuleName(profile.functions[use_.activities[any_stack_].entry_function]);
  }
  const auto [function, file, line] = Heaviest(ns_by_site_).first;
  return DescribeSite(profile, {.function = function, .file = file, .line = line});
}

std::vector<uint64_t> TimeOfOwnFunctions(const TimeUse& use) {
  const Profile& profile = use.profile;
  std::vector<uint64_t> time_ns(profile.functions.size());
  for (uint32_t stack = 0; stack < use.cpu_ns.size(); ++stack) {
    if (use.cpu_ns[stack] == 0 || use.activities[stack].activity != Activity::kOwnCode) continue;
    time_ns[profile.RealFunctionOf(stack)] += use.cpu_ns[stack];
  }
  for (size_t index = 0; index < time_ns.size(); ++index) {
    if (time_ns[index] == 0) continue;
    const FunctionInfo& function = profile.functions[index];
    if (function.is_placeholder || ComesWithTheSystem(profile.images[function.image].record))
      time_ns[index] = 0;
  }
  return time_ns;
}

std::string OptionValueFor(const std::string& key, const FunctionInfo& function) {
  return ShellQuote(key + "=" + function.symbol->name);
}

}  // namespace xprof
