// Rules on the program's own functions.
#include <fmt/format.h>

#include "host/advice/rules/places.h"
#include "host/advice/rules/rules.h"

namespace xprof {
namespace {

bool HasUnoptimizedCode(const ImageInfo& image) {
  const auto is_unoptimized = [](const CodeBlock& block) { return !block.unoptimized_by.empty(); };
  return image.symbols != nullptr && std::ranges::any_of(image.symbols->code, is_unoptimized);
}

// The samples of one function, by who called it.
struct Callers {
  std::map<uint32_t, uint64_t> ns_by_function;
  std::map<uint32_t, uint64_t> ns_by_frame;  // Of the function itself.
};

// None of its callers stands out in the call tree, so only the sum shows what it costs.
std::optional<Finding> FindingForHelper(const Profile& profile, uint32_t helper, uint64_t time_ns,
                                        const Callers& callers) {
  constexpr uint64_t kLeastPercentOfCaller = 5;
  constexpr uint64_t kMostPercentOfCaller = 60;
  constexpr ptrdiff_t kLeastCallers = 3;
  const auto matters = [&](const auto& caller) {
    return 100 * caller.second >= kLeastPercentOfCaller * time_ns;
  };
  if (std::ranges::count_if(callers.ns_by_function, matters) < kLeastCallers) return std::nullopt;
  const auto [main_caller, main_caller_ns] = Heaviest(callers.ns_by_function);
  const uint64_t main_percent = 100 * main_caller_ns / time_ns;
  if (main_percent > kMostPercentOfCaller) return std::nullopt;

  const FunctionInfo& function = profile.functions[helper];
  const FrameInfo& hottest = profile.frames[Heaviest(callers.ns_by_frame).first];
  return Finding{
      .text = fmt::format("{} has {} callers, and the largest, {}, causes only {} % of its time",
                          function.symbol->name, callers.ns_by_function.size(),
                          profile.functions[main_caller].symbol->name, main_percent),
      .time_ns = time_ns,
      .where = DescribeSite(profile, profile.SitesOf(hottest).front()),
      .next_step = fmt::format("Make it cheaper, or let the compiler inline it (static inline, or -flto). "
                               "'xprof -report hotspots -source-object {}' shows its lines.",
                               OptionValueFor("function", function))};
}

}  // namespace

// One finding for each module, since that is what is rebuilt.
std::vector<Finding> FindUnoptimizedCode(const TimeUse& use, uint64_t least_ns) {
  const Profile& profile = use.profile;
  if (std::ranges::none_of(profile.images, HasUnoptimizedCode)) return {};

  struct Module {
    SourcePlaces places;
    std::map<std::string, uint64_t> ns_by_producer;
    uint64_t time_ns = 0;
  };
  std::map<std::string, Module> modules;
  for (uint32_t stack = 0; stack < use.cpu_ns.size(); ++stack) {
    if (use.cpu_ns[stack] == 0 || use.activities[stack].activity != Activity::kOwnCode) continue;
    const CodeBlock* block = use.loops.code().BlockOf(profile.frames[profile.stacks[stack].frame]);
    if (block == nullptr || block->unoptimized_by.empty()) continue;

    const std::string name = profile.ModuleName(profile.functions[profile.RealFunctionOf(stack)]);
    Module& module = modules.try_emplace(name, Module{.places = SourcePlaces(use)}).first->second;
    module.places.Add(stack, use.cpu_ns[stack]);
    module.ns_by_producer[block->unoptimized_by] += use.cpu_ns[stack];
    module.time_ns += use.cpu_ns[stack];
  }

  std::vector<Finding> findings;
  for (const auto& [name, module] : modules) {
    if (module.time_ns < least_ns) continue;
    findings.push_back({.text = fmt::format("code of {} was built without optimisation, by {}", name,
                                            Heaviest(module.ns_by_producer).first),
                        .time_ns = module.time_ns,
                        .where = module.places.DescribeHeaviest(),
                        .next_step = "Build it with -O2 -g, or with CMAKE_BUILD_TYPE=RelWithDebInfo, and "
                                     "profile again before you change the source."});
  }
  return findings;
}

std::vector<Finding> FindHotHelpers(const TimeUse& use, uint64_t least_ns) {
  const Profile& profile = use.profile;
  const std::vector<uint64_t> function_ns = TimeOfOwnFunctions(use);
  std::map<uint32_t, Callers> hot_functions;
  for (uint32_t stack = 0; stack < use.cpu_ns.size(); ++stack) {
    if (use.cpu_ns[stack] == 0) continue;
    const uint32_t function = profile.RealFunctionOf(stack);
    if (function_ns[function] < least_ns) continue;

    Callers& callers = hot_functions[function];
    callers.ns_by_frame[profile.stacks[stack].frame] += use.cpu_ns[stack];
    const FrameInfo& call = profile.frames[profile.stacks[profile.stacks[stack].parent].frame];
    const uint32_t caller = profile.InnermostSite(call).function;
    const bool is_known_caller = caller != function && !profile.functions[caller].is_placeholder;
    if (is_known_caller) callers.ns_by_function[caller] += use.cpu_ns[stack];
  }

  std::vector<Finding> findings;
  for (const auto& [function, callers] : hot_functions) {
    std::optional<Finding> finding = FindingForHelper(profile, function, function_ns[function], callers);
    if (finding) findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace xprof
