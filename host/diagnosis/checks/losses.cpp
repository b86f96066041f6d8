// Samples and records that were taken and lost, or not taken because the kernel throttled.
#include <fmt/format.h>

#include <algorithm>

#include "host/diagnosis/checks/checks.h"

namespace xprof {
namespace {

// A loss of under 1 % is smaller than the sampling noise of a function with 10,000 samples.
constexpr double kLossNotePercent = 1;
constexpr double kLossWarningPercent = 5;
// A short run may lose a burst of its first, light samples and still be as good as it can be.
constexpr uint64_t kFewestLostForWarning = 20;
constexpr uint64_t kLeastLostNsForWarning = 100 * kMillisecond;

bool SamplesOnlyCpuClock(const Profile& profile) {
  const MetricInfo* cpu = profile.CpuTime();
  return cpu != nullptr && cpu->counted > 0 && cpu->sample_count == profile.SampleCount();
}

// With other metrics than the CPU clock, nothing tells how much time the lost samples stood for.
bool IsLossMaterial(const Profile& profile) {
  if (profile.LostSampleCount() < kFewestLostForWarning) return false;
  return !SamplesOnlyCpuClock(profile) || profile.UnsampledCpuNs() >= kLeastLostNsForWarning;
}

// Whoever may sample the kernel is root as a rule, and has the largest buffers already.
bool HasSmallBuffers(const Profile& profile) {
  return std::ranges::any_of(profile.streams, [](const StreamInfo& stream) {
    return stream.description.driver == kPerfEventDriverName && !stream.description.samples_kernel;
  });
}

// The samples of the fast start weigh only a part of an interval. So if most of the lost samples had
// weighed a whole one, more time would be missing.
bool WereLostAtFastStart(const Profile& profile) {
  if (profile.IsImport() || !SamplesOnlyCpuClock(profile)) return false;
  const MetricInfo& cpu = *profile.CpuTime();
  const bool had_fast_start = cpu.sampled < cpu.sample_count * cpu.period;
  const uint64_t whole_intervals_ns = profile.LostSampleCount() * cpu.period;
  return had_fast_start && 2 * profile.UnsampledCpuNs() < whole_intervals_ns;
}

std::string HowToKeepRingsFromFilling(const Profile& profile) {
  const std::string remedy =
      WereLostAtFastStart(profile)
          ? "Most were of the first 50 ms, which are sampled faster whatever the interval. "
            "Leave those out with -resume-after 0.05"
          : HowToRecordLess(profile);
  return HasSmallBuffers(profile) ? remedy + ". Or raise 'ulimit -l'" : remedy;
}

void CheckLostSamples(const Profile& profile, Findings& findings) {
  struct Cause {
    LossKind kind;
    const char* text;
  };
  constexpr Cause kCauses[] = {
      {LossKind::kRingFull, "the kernel's buffer was full"},
      {LossKind::kAgentBusy, "the agent could not keep up"},
      {LossKind::kLinkSlow, "the link to the target was too slow"},
  };

  const uint64_t taken = profile.SampleCount() + profile.LostSampleCount();
  const bool spoils_result =
      Percent(profile.LostSampleCount(), taken) >= kLossWarningPercent && IsLossMaterial(profile);
  for (const Cause& cause : kCauses) {
    const uint64_t count = profile.Losses(cause.kind);
    const double percent = Percent(count, taken);
    if (percent < kLossNotePercent) continue;

    const std::string remedy =
        cause.kind == LossKind::kRingFull ? HowToKeepRingsFromFilling(profile) : HowToRecordLess(profile);
    const std::string text =
        fmt::format("{} samples ({:.1f} %) were lost because {}. {}.", count, percent, cause.text, remedy);
    findings.push_back(spoils_result ? Warning(text) : Note(text));
  }
}

void CheckLostMappings(const Profile& profile, Findings& findings) {
  const uint64_t count = profile.Losses(LossKind::kMappings);
  if (count == 0) return;
  findings.push_back(Warning(fmt::format(
      "{} records of new code and threads were lost, so some samples may lack names or have wrong ones.{}",
      count, HasSmallBuffers(profile) ? " Raise 'ulimit -l' for larger buffers." : "")));
}

// A throttled event does not count either, so no total shows what it missed. But it rests only until the next
// tick, which bounds the effect.
void CheckThrottling(const Profile& profile, Findings& findings) {
  constexpr uint64_t kUsualTickNs = 4 * kMillisecond;
  const uint64_t count = profile.Losses(LossKind::kThrottled);
  const uint64_t rest_ns = count * kUsualTickNs;
  const MetricInfo* cpu = profile.CpuTime();
  const uint64_t whole_ns = cpu != nullptr ? cpu->sampled + rest_ns : profile.ElapsedNs();
  const double percent = Percent(rest_ns, whole_ns);
  if (percent < kLossNotePercent) return;

  const std::string text = fmt::format(
      "The kernel throttled sampling {} times, and took no samples meanwhile. {}, or raise the sysctl "
      "kernel.perf_event_max_sample_rate.",
      count, HowToSampleLess(profile));
  const bool spoils_result = percent >= kLossWarningPercent && rest_ns >= kLeastLostNsForWarning;
  findings.push_back(spoils_result ? Warning(text) : Note(text));
}

}  // namespace

void CheckLosses(const Profile& profile, Findings& findings) {
  CheckLostSamples(profile, findings);
  CheckLostMappings(profile, findings);
  CheckThrottling(profile, findings);
}

}  // namespace xprof
