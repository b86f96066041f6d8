// Gives each distinct frame and stack an id within the epoch, and writes each definition once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "target/base/check.h"
#include "target/base/flat_map.h"
#include "target/base/tree_index.h"
#include "target/record/stream_writer.h"
#include "target/unwind/code_map.h"

namespace xprof {

// Writes the image's record if the epoch lacks it. False if that record is not ready.
using ImageDeclarer = std::function<bool(uint32_t image)>;

// Stacks form a tree, in which each is its parent plus one frame. For one thread at a time.
class StackInterner {
 public:
  // `declare_image` is called before a frame of that image is defined.
  StackInterner(StreamWriter& writer, ImageDeclarer declare_image);

  // `frames` is innermost first, and `root` is kRootStack or kSkippedStack. False if an image could not be
  // declared. What was defined until then stays valid, so the caller may try again at any later time.
  XPROF_MUST_USE bool Intern(uint32_t root, const std::vector<Frame>& frames, uint32_t& stack);

  // The number of frames and stacks.
  size_t size() const { return nodes_.size() + frame_count_; }
  // For a new epoch.
  void Clear();

 private:
  // A frame of the last stack, and the id of the stack that ends with it.
  struct Level {
    Frame frame;
    uint32_t stack;
  };

  void KeepLevelsSharedWith(const std::vector<Frame>& frames);
  bool InternFrame(const Frame& frame, uint32_t& id);
  uint32_t InternChild(uint32_t parent, uint32_t frame);
  void WriteNewStacks();

  StreamWriter& writer_;
  const ImageDeclarer declare_image_;

  std::vector<FlatMap<uint32_t>> frame_ids_;  // By image.
  uint32_t frame_count_ = 0;

  std::vector<uint64_t> nodes_;  // By id, from kFirstStack: the PairKey of the parent and the frame.
  TreeIndex index_;
  StacksRecord new_stacks_;  // Empty between calls.

  // The last stack, outermost first. Most stacks share most of it, and that part needs no lookups.
  uint32_t last_root_ = kRootStack;
  std::vector<Level> last_;
};

}  // namespace xprof
