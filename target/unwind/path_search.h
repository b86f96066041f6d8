// Visits the instructions that control can reach from one place in a binary, without entering calls.
#pragma once

#include <cstdint>
#include <deque>

#include "target/arch/instruction.h"
#include "target/base/flat_map.h"
#include "target/unwind/code_map.h"
#include "target/unwind/code_reader.h"
#include "target/unwind/frame_state.h"

namespace xprof {

// How far one path has got, and what it has done to the frame.
struct CodePath {
  uint64_t link_address = 0;
  FrameState state;
  // A call that never returns may be followed by another function. These two serve to notice that.
  bool may_have_left_function = false;
  SymbolicValue highest_sp_at_call;
};

// Each instruction is visited once, on the first path that gets to it. Since a call may never return, the
// paths that pass the fewest calls go first.
class PathSearch {
 public:
  PathSearch(UnwindModule& module, CodeReader& code, CodePlace start);

  // Moves to the next instruction. False when none is left.
  bool Next();

  const FrameInstruction& instruction() const { return instruction_; }
  // The path just before that instruction runs.
  const CodePath& path() const { return path_; }
  // Whether the search gave up because there was too much code.
  bool was_cut_short() const { return was_cut_short_; }

 private:
  bool Visit();
  bool RunInstruction();
  void PutOffAfterCall();

  UnwindModule& module_;
  CodeReader& code_;
  CodePath path_;
  FrameInstruction instruction_;
  std::deque<CodePath> pending_;
  FlatMap<bool> visited_;
  bool was_cut_short_ = false;
};

}  // namespace xprof
