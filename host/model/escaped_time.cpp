#include "host/model/escaped_time.h"

#include <algorithm>

namespace xprof {
namespace {

uint64_t Excess(uint64_t value, uint64_t limit) { return value - std::min(value, limit); }

}  // namespace

bool IsSampledByPtrace(const StreamInfo& stream) { return stream.description.driver == "ptrace"; }

std::vector<GapRecord> EscapedPrograms(const StreamInfo& stream) {
  std::vector<GapRecord> programs = stream.gaps;
  if (!IsSampledByPtrace(stream))
    std::erase_if(programs, [](const GapRecord& gap) { return gap.cause == GapCause::k32Bit; });
  return programs;
}

bool CanMeasureEscapes(const StreamInfo& stream) { return stream.exit && stream.pauses.empty(); }

uint64_t EscapedNs(const StreamInfo& stream, const StreamCpuTime& time) {
  if (!CanMeasureEscapes(stream)) return 0;
  const ExitRecord& exit = *stream.exit;
  const bool has_cause = !EscapedPrograms(stream).empty();
  if (IsSampledByPtrace(stream)) return has_cause ? Excess(exit.user_ns, time.sampled_ns) : 0;

  // The events always miss a little system time: a process has none yet before its first exec, and none
  // any more while the kernel frees its memory. Without a known cause, only missing user time proves an
  // escape. Throttling stops the events too, and has its own finding.
  const bool was_throttled = stream.losses[static_cast<size_t>(LossKind::kThrottled)] > 0;
  const bool misses_user_time = exit.user_ns > time.counted_ns + time.counted_ns / 10 && !was_throttled;
  if (!has_cause && !misses_user_time) return 0;
  return Excess(exit.user_ns + exit.system_ns, time.counted_ns);
}

}  // namespace xprof
