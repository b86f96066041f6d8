// What a profile tells about its stacks and functions.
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

}  // namespace xprof
