// Works out frames from the instructions themselves, by following the paths that control can take. All
// addresses are link-time addresses.
#pragma once

#include <cstdint>

#include "target/unwind/address_range.h"
#include "target/unwind/code_map.h"
#include "target/unwind/code_reader.h"
#include "target/unwind/compact_rule.h"

namespace xprof {

// How a function can go on from a place. The rules are for that place.
struct WaysOut {
  CompactRule by_return;
  CompactRule by_tail_call;  // This is less certain, since the jump may be that of a switch.
  bool may_go_on = false;    // Some path could not be followed to its end.
  bool makes_calls = false;
};

// How control can get to a place from the start of a function.
struct WayIn {
  bool is_found = false;
  CompactRule rule;           // kMissing unless the path tells where the return address is.
  bool has_no_frame = false;  // The function has not saved anything that it would need to return.
  bool may_exist = false;     // Some path ends in an indirect jump, or was too long to follow.
};

// It is made for a few questions about one place, by the thread that has the module.
class CodePaths {
 public:
  explicit CodePaths(UnwindModule& module);

  WaysOut FindWaysOut(CodePlace place);
  WayIn FindWayIn(uint64_t entry, CodePlace place);
  // For a function whose start is not known. It takes the nearest prologue from which a path leads there.
  CompactRule RuleFromPrologue(CodePlace place);
  // Where calls push the return address, for a function that keeps no frame pointer either, as a main that
  // never returns. It takes a start just after another function's return.
  CompactRule RuleFromStartAfterReturn(CodePlace place);
  // Whether one of these instructions points the frame pointer at the stack.
  bool SetsFramePointer(AddressRange instructions);

 private:
  uint64_t MostBytesToPrologue(CodePlace place) const;
  bool FindPrologue(uint64_t link_address, uint64_t& start);
  bool FindStartOfLinkSaving(uint64_t link_address, uint64_t& start);
  bool IsStraightRun(AddressRange instructions);

  UnwindModule& module_;
  const Arch& arch_;
  CodeReader code_;
};

}  // namespace xprof
