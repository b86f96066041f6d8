#include "host/model/escaped_time.h"

#include "host/model/arithmetic.h"

namespace xprof {

std::vector<GapRecord> EscapedPrograms(const StreamInfo& stream) {
  std::vector<GapRecord> programs = stream.gaps;
  if (!stream.IsSampledByPtrace()) {
    std::erase_if(programs, [](const GapRecord& gap) { return gap.cause == GapCause::k32Bit; });
  }
  return programs;
}

bool CanMeasureEscapes(const StreamInfo& stream) { return stream.exit && stream.pauses.empty(); }

uint64_t EscapedNs(const StreamInfo& stream, const StreamCpuTime& time) {
  if (!stream.exit || !CanMeasureEscapes(stream)) return 0;
  const ExitRecord& exit = *stream.exit;
  const bool has_cause = !EscapedPrograms(stream).empty();

  // The ptrace driver's total is the kernel's account itself, so only the samples can show a gap.
  if (stream.IsSampledByPtrace()) return has_cause ? SaturatingSubtract(exit.user_ns, time.sampled_ns) : 0;

  // The events always miss a little system time: a process has no event yet before its first exec, and none
  // any more while the kernel frees its memory. Without a known cause, only missing user time proves an
  // escape. Throttling stops the events too, and has its own finding.
  const uint64_t margin_ns = time.counted_ns / 10;
  const bool was_throttled = stream.Losses(LossKind::kThrottled) > 0;
  const bool misses_user_time = exit.user_ns > time.counted_ns + margin_ns && !was_throttled;
  if (!has_cause && !misses_user_time) return 0;
  return SaturatingSubtract(exit.user_ns + exit.system_ns, time.counted_ns);
}

}  // namespace xprof
