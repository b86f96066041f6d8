// The collector for Intel's JIT profiling interface, which a program's stub loads through
// INTEL_JIT_PROFILER64.
#pragma once

#include "target/base/check.h"
#include "target/format/records.h"

namespace xprof {
namespace tracer {

// Reads the arguments of iJIT_NotifyEvent. Returns false unless they announce code with a name. The record's
// process and load time are left to the caller.
XPROF_MUST_USE bool ReadJitEvent(int event, const void* data, GeneratedFunctionRecord& function);

}  // namespace tracer
}  // namespace xprof
