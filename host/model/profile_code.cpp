// What a profile tells about its stacks and functions.
#include <algorithm>

#include "host/model/arithmetic.h"
#include "host/model/profile.h"
#include "target/base/text.h"

namespace xprof {
namespace {

bool IsLineOfOpenClKernel(const Profile& profile, uint32_t frame_index) {
  const FrameInfo& frame = profile.frames[frame_index];
  const ImageSymbols* symbols = profile.images[frame.image].symbols;
  return symbols != nullptr && symbols->is_kernel_code && profile.InnermostSite(frame).line != 0;
}

// Several stacks may come to look alike, so each gets a copy of its own that remembers which it was.
uint32_t CopyOfStack(Profile& profile, uint32_t shown, uint32_t whole) {
  std::vector<uint32_t>& whole_stacks = profile.whole_stacks;
  while (whole_stacks.size() < profile.stacks.size()) whole_stacks.push_back(NextIndex(whole_stacks));
  whole_stacks.push_back(whole);
  profile.stacks.push_back(profile.stacks[shown]);
  return NextIndex(profile.stacks) - 1;
}

}  // namespace

uint32_t Profile::ChildStack(TreeIndex& index, uint32_t parent, uint32_t frame) {
  const auto key_of = [this](uint32_t stack) { return PairKey(stacks[stack].parent, stacks[stack].frame); };
  const uint32_t child = index.Child(parent, frame, NextIndex(stacks), key_of);
  if (child == stacks.size()) stacks.push_back({.parent = parent, .frame = frame});
  return child;
}

void Profile::ExtendChargedFrames() {
  charged_frames.reserve(stacks.size());
  for (size_t index = charged_frames.size(); index < stacks.size(); ++index) {
    const StackNode& stack = stacks[index];
    const uint32_t callers_frame = index == kRootStack ? kUnknownFrame : charged_frames[stack.parent];
    const bool charges_caller =
        IsLineOfOpenClKernel(*this, callers_frame) && !IsLineOfOpenClKernel(*this, stack.frame);
    charged_frames.push_back(charges_caller ? callers_frame : stack.frame);
  }
}

void Profile::ShowStacksAs(const std::function<uint32_t(uint32_t stack)>& shown_for) {
  constexpr uint32_t kNotKnownYet = UINT32_MAX;
  std::vector<uint32_t> new_stacks(stacks.size(), kNotKnownYet);
  for (Sample& sample : samples) {
    uint32_t& new_stack = new_stacks[sample.stack];
    if (new_stack == kNotKnownYet) {
      const uint32_t shown = shown_for(sample.stack);
      new_stack = shown == sample.stack ? shown : CopyOfStack(*this, shown, WholeStackOf(sample));
    }
    sample.stack = new_stack;
  }
  ExtendChargedFrames();
}

uint32_t Profile::AddFrame(FrameInfo frame, const std::vector<Site>& frame_sites) {
  const uint32_t index = NextIndex(frames);
  frame.first_site = NextIndex(sites);
  frame.site_count = NextIndex(frame_sites);
  frames.push_back(frame);
  for (Site site : frame_sites) {
    site.frame = index;
    sites.push_back(site);
  }
  return index;
}

std::vector<Site> Profile::SitesOf(uint32_t image, const CodeLocation& location) const {
  std::vector<Site> bound;
  bound.reserve(location.sites.size());
  for (const SourceSite& site : location.sites) bound.push_back(images[image].Bound(site));
  return bound;
}

const Site& Profile::InnermostSite(const FrameInfo& frame) const {
  return sites[frame.first_site + frame.site_count - 1];
}

const Site& Profile::InnermostSite(const Sample& sample) const {
  return InnermostSite(frames[stacks[sample.stack].frame]);
}

std::string Profile::ModuleName(const FunctionInfo& function) const {
  if (!function.symbol->module.empty()) return function.symbol->module;
  return BaseName(images[function.image].record.path);
}

std::set<uint32_t> Profile::FunctionsNamed(const std::string& name) const {
  std::set<uint32_t> found;
  for (uint32_t index = 0; index < functions.size(); ++index) {
    const FunctionSymbol& symbol = *functions[index].symbol;
    const bool goes_by_name = name == symbol.name || name == symbol.full_name ||
                              std::ranges::count(OtherNamesOf(symbol.name, symbol.linkage_name), name) > 0;
    if (goes_by_name) found.insert(index);
  }
  return found;
}

std::vector<std::string> Profile::FunctionNames() const {
  std::vector<std::string> names;
  names.reserve(functions.size());
  for (const FunctionInfo& function : functions) names.push_back(function.symbol->name);
  return names;
}

std::map<uint32_t, std::vector<uint64_t>> Profile::SampledAddresses() const {
  std::vector<bool> is_sampled(frames.size());
  for (const Sample& sample : samples) {
    if (metrics[sample.metric].HasInstructions()) is_sampled[stacks[WholeStackOf(sample)].frame] = true;
  }

  std::map<uint32_t, std::vector<uint64_t>> addresses;
  for (size_t index = 0; index < frames.size(); ++index) {
    if (is_sampled[index]) addresses[frames[index].image].push_back(frames[index].address);
  }
  for (auto& [image, of_image] : addresses) std::ranges::sort(of_image);
  return addresses;
}

}  // namespace xprof
