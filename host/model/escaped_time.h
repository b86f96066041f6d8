// CPU time that the sampler could not follow. The kernel's account of the app's processes, which the exit
// record holds, does not depend on any event, so it shows what the events missed.
#pragma once

#include <cstdint>
#include <vector>

#include "host/model/profile.h"

namespace xprof {

struct StreamCpuTime {
  uint64_t counted_ns = 0;  // The driver's own total.
  uint64_t sampled_ns = 0;
};

// That driver's total is the kernel's account itself, and so includes what escaped.
bool IsSampledByPtrace(const StreamInfo& stream);

// The stream's gaps, less the 32-bit programs that perf_event did sample, though without stacks.
std::vector<GapRecord> EscapedPrograms(const StreamInfo& stream);

// False if the kernel's account covers another span than the samples, as after a pause, or is missing.
bool CanMeasureEscapes(const StreamInfo& stream);

// Zero if nothing escaped, or if it cannot be measured.
uint64_t EscapedNs(const StreamInfo& stream, const StreamCpuTime& time);

}  // namespace xprof
