// Rules for code that has no unwind data: signal trampolines, entry points, stubs, assembly, and whatever was
// compiled without it.
#pragma once

#include "target/unwind/code_map.h"
#include "target/unwind/compact_rule.h"

namespace xprof {

// Whether it is in the code that calls rt_sigreturn.
bool IsInSignalTrampoline(const UnwindModule& module, CodePlace place);

// Missing when the instructions do not tell.
CompactRule DeriveRule(UnwindModule& module, CodePlace place);

}  // namespace xprof
