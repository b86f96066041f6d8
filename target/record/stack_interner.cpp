#include "target/record/stack_interner.h"

#include <algorithm>
#include <utility>

namespace xprof {
namespace {

// The offset loses its top bit, since no two addresses of one image differ in that alone. Flipping another
// bit keeps the highest kernel address from becoming the one key that a FlatMap cannot hold.
uint64_t KeyOfFrame(const Frame& frame) {
  constexpr uint64_t kFlippedBit = uint64_t{1} << 62;
  const uint64_t return_bit = frame.is_return ? 1 : 0;
  return (frame.offset << 1 | return_bit) ^ kFlippedBit;
}

}  // namespace

StackInterner::StackInterner(StreamWriter& writer, ImageDeclarer declare_image)
    : writer_(writer), declare_image_(std::move(declare_image)) {}

bool StackInterner::Intern(uint32_t root, const std::vector<Frame>& frames, uint32_t& stack) {
  if (root != last_root_) last_.clear();
  last_root_ = root;
  KeepLevelsSharedWith(frames);

  uint32_t parent = last_.empty() ? root : last_.back().stack;
  const auto first_unshared = frames.rbegin() + static_cast<ptrdiff_t>(last_.size());
  for (auto frame = first_unshared; frame != frames.rend(); ++frame) {
    uint32_t frame_id = 0;
    if (!InternFrame(*frame, frame_id)) break;
    parent = InternChild(parent, frame_id);
    last_.push_back({*frame, parent});
  }
  WriteNewStacks();

  stack = parent;
  return last_.size() == frames.size();
}

void StackInterner::Clear() {
  frame_ids_.clear();
  frame_count_ = 0;
  nodes_.clear();
  index_.Clear();
  last_.clear();
}

void StackInterner::KeepLevelsSharedWith(const std::vector<Frame>& frames) {
  const auto is_same = [](const Level& level, const Frame& frame) { return level.frame == frame; };
  const auto difference = std::mismatch(last_.begin(), last_.end(), frames.rbegin(), frames.rend(), is_same);
  last_.erase(difference.first, last_.end());
}

bool StackInterner::InternFrame(const Frame& frame, uint32_t& id) {
  if (frame.image >= frame_ids_.size()) frame_ids_.resize(frame.image + 1);
  FlatMap<uint32_t>& ids = frame_ids_[frame.image];
  const uint64_t key = KeyOfFrame(frame);
  if (const uint32_t* known = ids.Find(key)) {
    id = *known;
    return true;
  }

  if (!declare_image_(frame.image)) return false;
  id = frame_count_;
  ++frame_count_;
  ids.Insert(key).first = id;
  writer_.Write(FrameRecord{id, frame.image, frame.offset, frame.is_return});
  return true;
}

uint32_t StackInterner::InternChild(uint32_t parent, uint32_t frame) {
  // A stack may have millions of frames, and a record must fit into a chunk.
  constexpr size_t kMaxFramesPerRecord = 8192;

  const auto next_id = static_cast<uint32_t>(kFirstStack + nodes_.size());
  const auto key_of = [this](uint32_t node) {
    return node < kFirstStack ? UINT64_MAX : nodes_[node - kFirstStack];
  };
  const uint32_t id = index_.Child(parent, frame, next_id, key_of);
  if (id != next_id) return id;

  nodes_.push_back(PairKey(parent, frame));
  if (new_stacks_.frames.empty()) {
    new_stacks_.first_id = id;
    new_stacks_.parent = parent;
  }
  new_stacks_.frames.push_back(frame);
  if (new_stacks_.frames.size() == kMaxFramesPerRecord) WriteNewStacks();
  return id;
}

void StackInterner::WriteNewStacks() {
  if (new_stacks_.frames.empty()) return;
  writer_.Write(new_stacks_);
  new_stacks_.frames.clear();
}

}  // namespace xprof
