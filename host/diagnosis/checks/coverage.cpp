// CPU time that was counted and has no sample.
#include <fmt/format.h>

#include <algorithm>

#include "host/diagnosis/checks/checks.h"
#include "host/model/arithmetic.h"

namespace xprof {
namespace {

// Both limits must be reached. The one in time keeps the kernel's coarse accounting of a short run from
// counting.
struct Threshold {
  double percent;
  uint64_t least_ns;
};

constexpr Threshold kCoverageNote = {.percent = 10, .least_ns = 100 * kMillisecond};
// Missing user time distorts the shares of the app's own functions.
constexpr Threshold kMuchUserTime = {.percent = 25, .least_ns = 250 * kMillisecond};
constexpr Threshold kMostUserTime = {.percent = 75, .least_ns = 100 * kMillisecond};
// Without system time those shares are right, unless hardly anything else is left.
constexpr Threshold kNearlyAllTime = {.percent = 90, .least_ns = 500 * kMillisecond};

bool Reaches(const Threshold& threshold, uint64_t part_ns, uint64_t whole_ns) {
  return part_ns >= threshold.least_ns && Percent(part_ns, whole_ns) >= threshold.percent;
}

std::string ExplainSystemTime(const Profile& profile) {
  const bool is_by_stops = std::ranges::any_of(profile.streams, &StreamInfo::IsSampledByStops);
  return fmt::format(
      "It is mostly system time, which {} only as root or after 'sudo sysctl kernel.perf_event_paranoid=1'.",
      is_by_stops ? "needs -knob driver=perf, and is sampled" : "is sampled");
}

std::string ExplainMissedPeriods(const Profile& profile) {
  // The system time of an attached process or of an orphan is not known, and so ends up here.
  const auto stops_at_overflows = [](const StreamInfo& stream) {
    return stream.description.stops_at_overflows;
  };
  if (std::ranges::any_of(profile.streams, stops_at_overflows)) {
    return "It is mostly system time, which is not sampled while threads are stopped for their samples, and "
           "the stops add to it. Longer periods make fewer stops.";
  }
  if (std::ranges::none_of(profile.streams, &StreamInfo::IsSampledByPtrace)) {
    return "The timer's interrupts came late, as they do on an overloaded or emulated virtual machine.";
  }
  return "Threads ran between the kernel's ticks, as they do on a crowded CPU, and the ptrace driver "
         "sees them only at ticks. Give the app CPUs of its own, or use -knob driver=perf where the "
         "kernel allows it.";
}

// A cause is named if it accounts for at least half of the time.
std::string ExplainUserTime(const Profile& profile, uint64_t unsampled_ns) {
  const uint64_t period_ns = profile.CpuTime()->period;
  const uint64_t lost_ns = profile.LostSampleCount() * period_ns;
  if (2 * lost_ns >= unsampled_ns) return "Its samples were lost.";

  // A thread's last interval is unfinished, and has no sample.
  const uint64_t last_intervals_ns = profile.ThreadCount() * period_ns;
  if (2 * last_intervals_ns < unsampled_ns) return ExplainMissedPeriods(profile);

  const std::string cause = "Threads and processes that end within one interval get no sample.";
  const std::string remedy = HowToSampleMore(profile);
  if (!remedy.empty()) return fmt::format("{} {}.", cause, remedy);
  return cause + " The ptrace driver has no shorter one; use -knob driver=perf where the kernel allows it.";
}

}  // namespace

void CheckCoverage(const Profile& profile, Findings& findings) {
  const MetricInfo* cpu = profile.CpuTime();
  if (cpu == nullptr || !cpu->IsSampled() || !profile.IsComplete()) return;
  // What escaped has a finding of its own.
  const uint64_t unsampled_ns = SaturatingSubtract(profile.UnsampledCpuNs(), profile.EscapedNs());
  if (!Reaches(kCoverageNote, unsampled_ns, cpu->counted)) return;

  const uint64_t system_ns = std::min(profile.UnsampledSystemNs(), unsampled_ns);
  const uint64_t user_ns = unsampled_ns - system_ns;
  const bool misses_user_time =
      Reaches(kMuchUserTime, user_ns, cpu->counted) || Reaches(kMostUserTime, user_ns, cpu->counted);
  const bool blames_system_time = system_ns >= user_ns && !misses_user_time;
  const std::string cause =
      blames_system_time ? ExplainSystemTime(profile) : ExplainUserTime(profile, user_ns);

  const std::string text = fmt::format("No sample covers {:.0f} % of the CPU time ({}). {}",
                                       Percent(unsampled_ns, cpu->counted), Duration(unsampled_ns), cause);
  const bool spoils_result = misses_user_time || Reaches(kNearlyAllTime, unsampled_ns, cpu->counted);
  findings.push_back(spoils_result ? Warning(text) : Note(text));
}

}  // namespace xprof
