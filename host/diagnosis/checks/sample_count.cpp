// Why a profile has few samples, or none.
#include <fmt/format.h>

#include <algorithm>

#include "host/diagnosis/checks/checks.h"

namespace xprof {
namespace {

// With fewer, one sample is more than 5 % of the profile.
constexpr size_t kFewSamples = 20;
constexpr uint64_t kShortRunNs = 50 * kMillisecond;

// The first cause that accounts for at least half of what is missing.
std::string WhySoFewSamples(const Profile& profile) {
  const StreamInfo& stream = profile.streams[0];
  const MetricInfo* cpu = profile.CpuTime();
  const uint64_t elapsed_ns = profile.ElapsedNs();
  if (stream.PausedNs() > elapsed_ns / 2) {
    return "sampling was paused. Resume it with -resume-after, -command resume or __itt_resume";
  }
  if (cpu == nullptr) {
    return "the event never fired often enough to reach its period. " + HowToSampleMore(profile);
  }
  if (2 * profile.EscapedNs() > cpu->counted) return "most of the app escaped the sampler";

  const uint64_t cpu_ns = std::max(cpu->counted, cpu->sampled);
  const bool was_mostly_asleep = elapsed_ns >= kShortRunNs && cpu_ns < elapsed_ns / 10;
  if (was_mostly_asleep && stream.description.has_exclusions) {
    return "the app slept, or ran what -strategy, -no-follow-child or event-mode leaves out";
  }
  if (was_mostly_asleep) {
    return fmt::format(
        "the app slept nearly all the time, and used {} of CPU in {}. Only running code is sampled; check "
        "what it waits for",
        Duration(cpu_ns), Duration(elapsed_ns));
  }

  const bool was_too_short = cpu_ns < std::max(kShortRunNs, 2 * kFewSamples * cpu->period);
  if (was_too_short) {
    const std::string other_remedy = HowToSampleMore(profile);
    return fmt::format("the app was too short, with {} of CPU time. {}", Duration(cpu_ns),
                       other_remedy.empty() ? "Give it more work" : other_remedy + ", or give it more work");
  }

  if (profile.Losses(LossKind::kThrottled) > 0 || profile.LostSampleCount() > 0) {
    return "sampling was throttled or samples were lost";
  }
  if (2 * profile.UnsampledSystemNs() >= cpu_ns) {
    return "the app ran mostly in the kernel, which was not sampled";
  }
  if (2 * profile.ThreadCount() * cpu->period >= cpu_ns) {
    return "its threads ended within one sampling interval";
  }
  return fmt::format(
      "the sampling timer hardly ever fired in {} of CPU time. Run 'xprof -self-test' on this target",
      Duration(cpu_ns));
}

}  // namespace

// A few samples are the right profile of a short or idle app, so they get a note. Where they stand for much
// CPU time, the check of coverage warns.
void CheckSampleCount(const Profile& profile, Findings& findings) {
  const uint64_t count = profile.SampleCount();
  if (count >= kFewSamples || !profile.IsComplete() || profile.IsCountedOnly()) return;

  const std::string cause = WhySoFewSamples(profile);
  if (count == 0) {
    findings.push_back(Warning(fmt::format("No samples were collected: {}.", cause)));
    return;
  }
  const char* noun = count == 1 ? "sample was" : "samples were";
  findings.push_back(Note(fmt::format("Only {} {} collected: {}.", count, noun, cause)));
}

}  // namespace xprof
