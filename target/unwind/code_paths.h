// Works out frames from the instructions themselves, by following the paths that control can take. All
// addresses are link-time addresses.
#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "target/base/flat_map.h"
#include "target/unwind/code_map.h"
#include "target/unwind/compact_rule.h"
#include "target/unwind/frame_state.h"

namespace xprof {

// How a function can go on from a place.
struct WaysOut {
  CompactRule by_return;
  CompactRule by_tail_call;  // Less certain, since it may be a switch.
  bool may_go_on = false;    // Some path could not be followed to its end.
  bool makes_calls = false;
};

// How control can get to a place from the start of a function.
struct WayIn {
  bool is_found = false;
  CompactRule rule;           // Missing unless the path tells where the return address is.
  bool has_no_frame = false;  // It has put nothing on the stack.
  bool may_exist = false;     // Some path ends in an indirect jump, or was too long to follow.
};

class CodePaths {
 public:
  explicit CodePaths(UnwindModule& module);

  WaysOut FindWaysOut(CodePlace place);
  WayIn FindWayIn(uint64_t entry, CodePlace place);
  // For a function whose start is not known: by the way to the place from the nearest prologue that has one.
  CompactRule RuleFromPrologue(CodePlace place);
  // Whether an instruction between a function's start and a place points the frame pointer at the stack.
  bool SetsFramePointer(uint64_t entry, CodePlace place);

 private:
  struct Path {
    uint64_t address = 0;
    FrameState state;
    // To tell when it has run from a call that never returns into the next function.
    bool may_have_left_function = false;
    SymbolicValue sp_at_call;  // The highest.
  };

  void Start(const Path& path);
  bool TakePath(Path& path);
  bool Visit(const Path& path, FrameInstruction& instruction);
  bool Advance(Path& path, const FrameInstruction& instruction);
  void PassCall(Path& path);
  FrameInstruction DecodeAt(uint64_t address);
  ByteReader CodeAt(uint64_t address);

  bool FindX86Prologue(uint64_t address, uint64_t& start);
  bool FindAarch64Prologue(uint64_t address, uint64_t& start);
  CompactRule RuleAtExit(const Path& path) const;
  CompactRule RuleSinceEntry(const FrameState& state) const;
  bool HasDismantledFrame(const FrameState& state) const;
  WayIn Arrive(const FrameState& state) const;

  UnwindModule& module_;
  const bool is_x86_;
  std::deque<Path> pending_;
  FlatMap<bool> visited_;
  bool was_cut_short_ = false;
  uint64_t block_address_ = 0;
  std::string block_;
};

}  // namespace xprof
