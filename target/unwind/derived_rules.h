// Rules for code that has no unwind data: signal trampolines, entry points, stubs, assembly, and whatever was
// compiled without it.
#pragma once

#include "target/unwind/code_map.h"
#include "target/unwind/compact_rule.h"
#include "target/unwind/unwind_data.h"

namespace xprof {

// Whether the place is in the code that makes the system call rt_sigreturn.
bool IsInSignalTrampoline(const UnwindData& data, CodePlace place);

// The rule is kMissing when the instructions do not tell.
CompactRule DeriveRule(UnwindModule& module, CodePlace place);

}  // namespace xprof
