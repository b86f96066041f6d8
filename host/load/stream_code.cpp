#include "host/load/stream_code.h"

namespace xprof {

void StreamCode::StartEpoch() {
  frames_.Clear();
  stacks_.Clear();
}

void StreamCode::Take(const ImageRecord& record) {
  images_[record.id] = builder_.AddImage({.record = record});
}

void StreamCode::Take(const FrameRecord& record) {
  const auto found = images_.find(record.image);
  if (found == images_.end()) return;
  const uint32_t image = found->second;
  if (builder_.profile().images[image].record.kind == ImageKind::kAnonymous) has_anonymous_frames_ = true;

  // A return address may already belong to the next line or function. The byte before it is in the call.
  const uint64_t offset = record.is_return ? record.offset - 1 : record.offset;
  frames_.Set(record.id, builder_.AddFrame(image, offset));
}

void StreamCode::Take(const StacksRecord& record) {
  uint32_t stack = StackOf(record.parent);
  uint64_t id = record.first_id;
  for (const uint32_t frame_id : record.frames) {
    const uint32_t frame = frames_.Get(frame_id, kUnknownFrame);
    const bool is_lost = frame == kUnknownFrame;
    const bool is_damaged = is_lost || is_damaged_[stack];

    // The callers of a lost frame cannot be shown as the callers of what it called.
    stack = is_lost ? kUnknownStack : builder_.AddStack(stack, frame);
    if (stack >= is_damaged_.size()) is_damaged_.resize(2 * builder_.profile().stacks.size());
    is_damaged_[stack] = is_damaged;
    stacks_.Set(id, stack);
    ++id;
  }
}

}  // namespace xprof
