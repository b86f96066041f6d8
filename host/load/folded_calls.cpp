#include "host/load/folded_calls.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

namespace xprof {
namespace {

// The index among the profile's functions of the one that the caller's source calls, if its debug data says.
std::optional<uint32_t> FunctionMeantByCall(const Profile& profile, const FrameInfo& caller,
                                            const FrameInfo& callee) {
  const ImageSymbols* symbols = profile.images[callee.image].symbols;
  if (profile.images[caller.image].symbols != symbols) return std::nullopt;
  const CodeLocation* call = symbols->LocationAt(caller.offset);
  if (call == nullptr) return std::nullopt;

  const uint32_t folded = symbols->LocationAt(callee.offset)->sites.front().function;
  const auto proof = std::ranges::find(call->calls, folded, &FoldedCall::folded);
  if (proof == call->calls.end()) return std::nullopt;

  return profile.images[callee.image].first_function + proof->meant;
}

// Adds a frame that differs from this one only in its outermost function.
uint32_t CopyFrameAs(Profile& profile, const FrameInfo& frame, uint32_t function) {
  const std::span<const Site> own_sites = profile.SitesOf(frame);
  std::vector<Site> sites(own_sites.begin(), own_sites.end());
  sites.front().function = function;
  return profile.AddFrame(frame, sites);
}

}  // namespace

void NameFoldedCallees(Profile& profile) {
  const auto is_folded = [](const FunctionInfo& function) { return function.symbol->is_folded; };
  if (std::ranges::none_of(profile.functions, is_folded)) return;

  std::map<std::pair<uint32_t, uint32_t>, uint32_t> copies;  // By frame and function.
  for (StackNode& stack : profile.stacks) {
    const FrameInfo callee = profile.frames[stack.frame];
    if (!is_folded(profile.functions[profile.sites[callee.first_site].function])) continue;
    const FrameInfo& caller = profile.frames[profile.stacks[stack.parent].frame];
    const std::optional<uint32_t> meant = FunctionMeantByCall(profile, caller, callee);
    if (!meant) continue;

    const auto [copy, is_new] = copies.try_emplace({stack.frame, *meant});
    if (is_new) copy->second = CopyFrameAs(profile, callee, *meant);
    stack.frame = copy->second;
  }
}

}  // namespace xprof
