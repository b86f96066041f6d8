// CPU time that the sampler could not follow. The exit record holds the kernel's own account of the app's
// processes. That does not depend on any event, so it shows what the events missed.
#pragma once

#include <cstdint>
#include <vector>

#include "host/model/stream_info.h"

namespace xprof {

struct StreamCpuTime {
  uint64_t counted_ns = 0;  // The driver's own total.
  uint64_t sampled_ns = 0;
};

// The stream's gaps, less the 32-bit programs that perf_event did sample, though without stacks.
std::vector<GapRecord> EscapedPrograms(const StreamInfo& stream);

// False if the kernel's account is missing, or covers other times than the samples, as after a pause.
bool CanMeasureEscapes(const StreamInfo& stream);

// Zero if nothing escaped, or if it cannot be measured.
uint64_t EscapedNs(const StreamInfo& stream, const StreamCpuTime& time);

}  // namespace xprof
