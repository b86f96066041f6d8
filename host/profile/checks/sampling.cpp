// Whether the samples cover what the app did.
#include <fmt/format.h>

#include <algorithm>

#include "host/profile/checks/checks.h"
#include "target/protocol/text.h"

namespace xprof {
namespace {

constexpr size_t kFewSamples = 20;

// The kernel splits user from system time by its own coarse ticks, so this is only a judgement.
bool MissesSystemTime(const Profile& profile) {
  const ExitRecord* exit = profile.Exit();
  return exit != nullptr && !profile.streams.front().description.samples_kernel &&
         2 * exit->system_ns >= profile.UnsampledCpuNs();
}

std::string WhySoFewSamples(const Profile& profile) {
  constexpr uint64_t kShortRunNs = 50 * kMillisecond;
  const MetricInfo* cpu = profile.CpuTime();
  if (profile.streams[0].PausedNs() > profile.ElapsedNs() / 2)
    return "sampling was paused. Resume it with -resume-after, -command resume or __itt_resume";
  if (cpu == nullptr)
    return "the event never fired often enough to reach its period. Choose a shorter period";
  const uint64_t cpu_ns = std::max(cpu->counted, cpu->sampled);
  const uint64_t elapsed_ns = profile.ElapsedNs();
  if (elapsed_ns >= kShortRunNs && cpu_ns < elapsed_ns / 10) {
    return fmt::format(
        "the app slept nearly all the time, and used {} of CPU in {}. Only running code is sampled; check "
        "what it waits for",
        Duration(cpu_ns), Duration(elapsed_ns));
  }
  if (cpu_ns < std::max(kShortRunNs, 2 * kFewSamples * cpu->period)) {
    return fmt::format(
        "the app was too short, with {} of CPU time. Give it more work, or lower -knob sampling-interval",
        Duration(cpu_ns));
  }
  if (profile.Losses(LossKind::kThrottled) > 0 || profile.LostSampleCount() > 0)
    return "sampling was throttled or samples were lost";
  if (MissesSystemTime(profile)) return "the app ran mostly in the kernel, which was not sampled";
  return fmt::format(
      "the sampling timer hardly ever fired in {} of CPU time. Run 'xprof -self-test' on this target",
      Duration(cpu_ns));
}

}  // namespace

void CheckWaits(const Profile& profile, Findings& findings) {
  const size_t metric = profile.FindMetric(kWaitTimeName);
  if (metric == Profile::kNoMetric) return;
  uint64_t missed_ns = 0;
  for (const Sample& sample : profile.samples)
    missed_ns += sample.metric == metric && sample.end == StackEnd::kNotCollected ? sample.weight : 0;
  if (const double share = Percent(missed_ns, profile.metrics[metric].sampled); share >= 2) {
    findings.push_back(
        Note(fmt::format("{:.0f} % of the wait time has no stack, since short waits slip between two looks. "
                         "Every stack is taken "
                         "as root, or after 'sudo sysctl kernel.perf_event_paranoid=1'.",
                         share)));
  }
}

void CheckLosses(const Profile& profile, Findings& findings) {
  struct Cause {
    LossKind kind;
    const char* text;
  };
  constexpr Cause kCauses[] = {
      {LossKind::kRingFull, "the kernel's buffer was full. Raise -knob sampling-interval, or 'ulimit -l'"},
      {LossKind::kAgentBusy, "the agent could not keep up. Raise -knob sampling-interval"},
      {LossKind::kLinkSlow, "the link to the target was too slow. Raise -knob sampling-interval"},
      {LossKind::kNotTaken,
       "the kernel did not take them, as when a timer's interrupt comes late. Raise -knob sampling-interval"},
  };
  for (const Cause& cause : kCauses) {
    const uint64_t count = profile.Losses(cause.kind);
    if (count == 0) continue;
    const double percent = Percent(count, profile.SampledCount() + profile.LostSampleCount());
    const std::string text =
        fmt::format("{} samples ({:.1f} %) were lost because {}.", count, percent, cause.text);
    // A few late timers are usual on a virtual machine; as for unsampled time, a tenth is not.
    findings.push_back(cause.kind == LossKind::kNotTaken && percent < 10 ? Note(text) : Warning(text));
  }
  if (const uint64_t count = profile.Losses(LossKind::kMappings); count > 0) {
    findings.push_back(Warning(fmt::format(
        "{} records of new code and threads were lost, so some samples may lack names or have wrong "
        "ones. Raise 'ulimit -l' for larger buffers.",
        count)));
  }
  if (const uint64_t count = profile.Losses(LossKind::kThrottled); count > 0) {
    findings.push_back(Warning(
        fmt::format("The kernel throttled sampling {} times, and took no samples meanwhile. Raise -knob "
                    "sampling-interval, or the sysctl kernel.perf_event_max_sample_rate.",
                    count)));
  }
}

void CheckSampleCount(const Profile& profile, Findings& findings) {
  const uint64_t count = profile.SampleCount();
  if (count >= kFewSamples || !profile.IsComplete() || profile.IsCountedOnly()) return;
  const std::string how_many = count == 0   ? "No samples were"
                               : count == 1 ? "Only 1 sample was"
                                            : fmt::format("Only {} samples were", count);
  findings.push_back(Warning(fmt::format("{} collected: {}.", how_many, WhySoFewSamples(profile))));
}

void CheckCoverage(const Profile& profile, Findings& findings) {
  const MetricInfo* cpu = profile.CpuTime();
  const uint64_t unsampled_ns = profile.UnsampledCpuNs();
  if (cpu == nullptr || cpu->period == 0 || !profile.IsComplete() ||
      unsampled_ns < std::max(cpu->counted / 10, 2 * kMillisecond))
    return;
  std::string cause =
      "Threads and processes that end within one interval get no sample; lower -knob sampling-interval.";
  if (MissesSystemTime(profile)) {
    cause =
        "It is mostly system time, which only the perf_event driver samples, as root or after 'sudo sysctl "
        "kernel.perf_event_paranoid=1'.";
  } else if (profile.LostSampleCount() + profile.Losses(LossKind::kThrottled) > 0) {
    cause = "See the lost samples and throttling.";
  } else if (profile.ThreadCount() * cpu->period < unsampled_ns) {
    cause = "The timer's interrupts came late, as they do on an overloaded or emulated virtual machine.";
  }
  findings.push_back(Note(fmt::format("No sample covers {:.0f} % of the CPU time ({}). {}",
                                      Percent(unsampled_ns, cpu->counted), Duration(unsampled_ns), cause)));
}

void CheckEvents(const Profile& profile, Findings& findings) {
  constexpr uint64_t kTrustedNs = 100 * kMillisecond;  // Some 25 turns on the counters.
  std::vector<std::string> brief;
  std::vector<std::string> silent;
  for (const MetricInfo& metric : profile.metrics) {
    if (!metric.is_event || metric.kind == MetricKind::kCopy) continue;
    if (metric.running_ns < std::min(metric.enabled_ns, kTrustedNs)) brief.push_back(metric.name);
    if (metric.period != 0 && metric.sample_count == 0 && !metric.NeverRan())
      silent.push_back(fmt::format("{} ({} of {})", metric.name, metric.counted, metric.period));
  }
  if (!brief.empty()) {
    findings.push_back(
        Warning("The run was too short to trust these events, which took turns on the counters: " +
                Join(brief, ", ") + ". Give the app more work, or pass -allow-multiple-runs."));
  }
  if (!silent.empty() && profile.IsComplete()) {
    findings.push_back(Note("These events never reached their period, so they have no samples: " +
                            Join(silent, ", ") + ". Lower sa=, or -knob sampling-interval."));
  }
}

}  // namespace xprof
