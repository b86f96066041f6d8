#include "target/record/stack_interner.h"

#include <utility>

namespace xprof {

StackInterner::StackInterner(StreamWriter& writer, std::function<void(uint32_t)> announce_image)
    : writer_(writer), announce_image_(std::move(announce_image)) {}

uint32_t StackInterner::Intern(uint32_t root, const std::vector<Frame>& frames) {
  if (root != last_root_) last_.clear();
  last_root_ = root;
  auto frame = frames.rbegin();
  size_t shared = 0;
  for (; frame != frames.rend() && shared < last_.size() && last_[shared].frame == *frame; ++frame) ++shared;
  last_.resize(shared);

  uint32_t stack = last_.empty() ? root : last_.back().stack;
  for (; frame != frames.rend(); ++frame) {
    stack = InternStack(stack, InternFrame(*frame));
    last_.push_back({*frame, stack});
  }
  WriteNewStacks();
  return stack;
}

void StackInterner::Clear() {
  frames_.clear();
  frame_count_ = 0;
  nodes_.clear();
  index_.Clear();
  last_.clear();
}

uint32_t StackInterner::InternFrame(const Frame& frame) {
  if (frame.image >= frames_.size()) frames_.resize(frame.image + 1);
  // No two addresses of one image differ in the top bit alone; the flipped bit avoids the reserved key.
  const uint64_t key = (frame.offset << 1 | (frame.is_return ? 1 : 0)) ^ (uint64_t{1} << 62);
  const auto entry = frames_[frame.image].Insert(key);
  if (entry.second) {
    entry.first = frame_count_++;
    announce_image_(frame.image);
    writer_.Write(FrameRecord{entry.first, frame.image, frame.offset, frame.is_return});
  }
  return entry.first;
}

uint32_t StackInterner::InternStack(uint32_t parent, uint32_t frame) {
  constexpr size_t kMaxFramesPerRecord = 8192;

  const auto next_id = static_cast<uint32_t>(kFirstStack + nodes_.size());
  const uint32_t id = index_.Child(parent, frame, next_id, [this](uint32_t node) {
    return node < kFirstStack ? UINT64_MAX : nodes_[node - kFirstStack];
  });
  if (id != next_id) return id;
  nodes_.push_back(PairKey(parent, frame));
  if (new_stacks_.frames.empty()) {
    new_stacks_.first_id = next_id;
    new_stacks_.parent = parent;
  }
  new_stacks_.frames.push_back(frame);
  if (new_stacks_.frames.size() == kMaxFramesPerRecord) WriteNewStacks();
  return next_id;
}

void StackInterner::WriteNewStacks() {
  if (new_stacks_.frames.empty()) return;
  writer_.Write(new_stacks_);
  new_stacks_.frames.clear();
}

}  // namespace xprof
