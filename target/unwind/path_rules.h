// Turns what a path has done to the frame into an unwind rule. Each function gives kMissing if the path has
// lost track of something that the rule needs.
#pragma once

#include "target/arch/arch.h"
#include "target/unwind/compact_rule.h"
#include "target/unwind/frame_state.h"
#include "target/unwind/path_search.h"

namespace xprof {

// The rule at the start of a path that has got to a return or a tail call. There the registers are the
// caller's again, so their symbolic values are the rule.
CompactRule RuleAtStartOfPath(const Arch& arch, const CodePath& path);

// The rule at the end of a path that started at a function's entry.
CompactRule RuleAtEndOfPath(const Arch& arch, const FrameState& state);

}  // namespace xprof
