#include "host/query/stack_filter.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/base/choices.h"

namespace xprof {
namespace {

// For each stack, whether the function is anywhere in it.
std::vector<bool> StacksUnder(const Profile& profile, const Query& query, const std::string& function) {
  const std::set<uint32_t> functions = profile.FunctionsNamed(function);
  const auto is_function = [&](const Site& site) { return functions.contains(site.function); };
  std::vector<bool> is_under(profile.stacks.size());
  for (size_t index = kRootStack + 1; index < is_under.size(); ++index) {
    const StackNode& stack = profile.stacks[index];
    is_under[index] =
        is_under[stack.parent] || std::ranges::any_of(VisibleSites(profile, query, stack.frame), is_function);
  }
  return is_under;
}

NoteRecord WarningOfUnmatched(const Profile& profile, const std::string& function) {
  const std::string nearest = Nearest(function, profile.FunctionNames());
  const bool is_other_name = !nearest.empty() && nearest != function;
  return {.severity = Severity::kWarning,
          .text = fmt::format("No sample is under {}. {}-report top-down lists the functions.", function,
                              is_other_name ? "Did you mean " + nearest + "? " : "")};
}

}  // namespace

std::vector<bool> StacksThatPass(const Profile& profile, const Query& query,
                                 const std::vector<StackFilter>& filters, std::vector<NoteRecord>& findings) {
  // Where no filter asks for a function, every stack is wanted.
  std::vector<bool> passes(profile.stacks.size(), std::ranges::all_of(filters, &StackFilter::is_negated));
  for (const bool is_negated : {false, true}) {
    for (const StackFilter& filter : filters) {
      if (filter.is_negated != is_negated) continue;
      const std::vector<bool> is_under = StacksUnder(profile, query, filter.function);
      if (std::ranges::count(is_under, true) == 0)
        findings.push_back(WarningOfUnmatched(profile, filter.function));
      for (size_t stack = 0; stack < passes.size(); ++stack) {
        if (is_under[stack]) passes[stack] = !is_negated;
      }
    }
  }
  return passes;
}

}  // namespace xprof
