#include "host/query/system_frames.h"

#include <vector>

namespace xprof {

void HideSystemFrames(Profile& profile, StackMode mode) {
  std::vector<bool> is_system_frame;
  is_system_frame.reserve(profile.frames.size());
  for (const FrameInfo& frame : profile.frames) {
    is_system_frame.push_back(IsSystemCode(profile.images[frame.image].record));
  }

  // Both are by the stacks that there were at first.
  std::vector<uint32_t> shortened = {kRootStack, kSkippedStack, kUnknownStack};
  std::vector<bool> has_user_code(shortened.size());
  TreeIndex new_stacks;
  const size_t old_count = profile.stacks.size();
  for (size_t index = shortened.size(); index < old_count; ++index) {
    const StackNode stack = profile.stacks[index];
    const bool is_user_frame = !is_system_frame[stack.frame];
    const bool is_called_by_user =
        has_user_code[stack.parent] && !is_system_frame[profile.stacks[stack.parent].frame];
    const bool is_shown = is_user_frame || (mode == StackMode::kUserPlusOne && is_called_by_user);

    const uint32_t callers = shortened[stack.parent];
    shortened.push_back(is_shown ? profile.ChildStack(new_stacks, callers, stack.frame) : callers);
    has_user_code.push_back(has_user_code[stack.parent] || is_user_frame);
  }

  profile.ShowStacksAs([&](uint32_t stack) { return has_user_code[stack] ? shortened[stack] : stack; });
}

}  // namespace xprof
