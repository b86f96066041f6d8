// The loops of one function, and how they nest.
#pragma once

#include <cstdint>
#include <vector>

#include "host/code/function_flow.h"

namespace xprof {

// A loop goes by its header, which is the index of the instruction through which it is entered. Of several
// entries, the header is the first that the flow reaches.
class LoopForest {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  explicit LoopForest(const FunctionFlow& flow);

  bool IsHeader(uint32_t instruction) const { return is_header_[instruction]; }
  uint32_t InnermostLoopOf(uint32_t instruction) const {
    return is_header_[instruction] ? instruction : around_[instruction];
  }
  uint32_t ParentOf(uint32_t loop) const { return around_[loop]; }
  bool HasInnerLoops(uint32_t loop) const { return has_inner_loops_[loop]; }
  // It is 1 for an outermost loop.
  uint32_t DepthOf(uint32_t loop) const { return loop != kNone ? depths_[loop] : 0; }
  bool Contains(uint32_t loop, uint32_t instruction) const;
  // Without those of the loops inside it.
  std::span<const uint32_t> InstructionsOf(uint32_t loop) const { return members_.From(loop); }

 private:
  class Search;

  void FindDepth(uint32_t loop);

  std::vector<bool> is_header_;
  std::vector<bool> has_inner_loops_;
  std::vector<uint32_t> around_;  // The innermost loop around an instruction, other than one that it heads.
  std::vector<uint32_t> depths_;  // Of the headers.
  EdgeLists members_;
};

// The instructions of a loop that decide whether it goes round again. One of them has the line of its `for`,
// `while` or `do`. Never empty.
std::vector<uint32_t> ControlsOfLoop(const FunctionFlow& flow, const LoopForest& loops, uint32_t loop);

}  // namespace xprof
