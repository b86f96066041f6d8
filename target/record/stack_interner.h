// Gives each distinct frame and stack an id within the epoch, and writes each definition once.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "target/base/flat_map.h"
#include "target/base/tree_index.h"
#include "target/record/stream_writer.h"
#include "target/unwind/code_map.h"

namespace xprof {

class StackInterner {
 public:
  // `announce_image` is called before a frame of that image is defined.
  StackInterner(StreamWriter& writer, std::function<void(uint32_t image)> announce_image);

  // `frames` is innermost first, and `root` is kRootStack or kSkippedStack.
  uint32_t Intern(uint32_t root, const std::vector<Frame>& frames);

  size_t size() const { return nodes_.size() + frame_count_; }
  void Clear();

 private:
  struct Level {
    Frame frame;
    uint32_t stack;
  };

  uint32_t InternFrame(const Frame& frame);
  uint32_t InternStack(uint32_t parent, uint32_t frame);
  void WriteNewStacks();

  StreamWriter& writer_;
  std::function<void(uint32_t)> announce_image_;
  std::vector<FlatMap<uint32_t>> frames_;  // By image.
  uint32_t frame_count_ = 0;
  std::vector<uint64_t> nodes_;  // By id, from kFirstStack: the parent and the frame.
  TreeIndex index_;
  StacksRecord new_stacks_;
  // The last stack, outermost first. Most stacks share most of it, and that part needs no lookups.
  uint32_t last_root_ = kRootStack;
  std::vector<Level> last_;
};

}  // namespace xprof
