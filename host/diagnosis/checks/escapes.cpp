// Programs that escaped the sampler altogether.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/diagnosis/checks/checks.h"
#include "host/model/escaped_time.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// Unlike unsampled time, what escapes is whole programs, so a small share already hides something.
constexpr double kEscapeNotePercent = 1;
constexpr double kEscapeWarningPercent = 5;
constexpr uint64_t kLeastEscapedNs = 20 * kMillisecond;

std::string ListPrograms(const std::set<std::string>& programs) {
  constexpr size_t kMostNames = 3;
  std::vector<std::string> names(programs.begin(), programs.end());
  if (names.size() <= kMostNames) return Join(names, ", ");
  names.resize(kMostNames);
  return fmt::format("{} and {} more", Join(names, ", "), programs.size() - kMostNames);
}

std::string ExplainGap(GapCause cause, const std::string& programs) {
  switch (cause) {
    case GapCause::kUnreadable:
      return fmt::format(
          "The kernel hides a program that its user may execute but not read, and all that it starts: {}. "
          "Make it readable with 'chmod +r', or profile as root.",
          programs);
    case GapCause::kGainsRights:
      return fmt::format(
          "The kernel hides a program that is setuid or otherwise changes its rights, and all that "
          "it starts: {}. Start xprof after it, as in 'WRAPPER xprof -- app', or sample as root "
          "with -analyze-system.",
          programs);
    case GapCause::k32Bit:
      return fmt::format(
          "The ptrace driver does not sample 32-bit programs: {}. Build for 64 bits, or use -knob "
          "driver=perf where the kernel allows it.",
          programs);
    case GapCause::kLeftUntraced:
      return fmt::format(
          "The ptrace driver let go of a program that cannot bear being traced: {}. Use -knob driver=perf "
          "where the kernel allows it.",
          programs);
    case GapCause::kNoTimer:
      return fmt::format(
          "The ptrace driver could not start a timer in {}. Use -knob driver=perf where the kernel "
          "allows it.",
          programs);
    default:
      return fmt::format("The sampler lost sight of {}.", programs);
  }
}

std::string ExplainGaps(const Profile& profile) {
  std::map<GapCause, std::set<std::string>> programs;
  for (const StreamInfo& stream : profile.streams) {
    for (const GapRecord& gap : EscapedPrograms(stream)) programs[gap.cause].insert(gap.program);
  }
  if (programs.empty()) {
    return "The kernel stops the events of a process that executes a setuid or unreadable program, or that "
           "turns them off. To see all of it, sample as root with -analyze-system.";
  }

  std::vector<std::string> sentences;
  sentences.reserve(programs.size());
  for (const auto& [cause, names] : programs) sentences.push_back(ExplainGap(cause, ListPrograms(names)));
  return Join(sentences, " ");
}

}  // namespace

void CheckEscapes(const Profile& profile, Findings& findings) {
  const MetricInfo* cpu = profile.CpuTime();
  const bool is_unmeasured = std::ranges::any_of(profile.streams, [&](const StreamInfo& stream) {
    return !EscapedPrograms(stream).empty() && (cpu == nullptr || !CanMeasureEscapes(stream));
  });
  if (is_unmeasured) {
    findings.push_back(Warning("A part of the app escaped the sampler. " + ExplainGaps(profile)));
    return;
  }

  const uint64_t escaped_ns = profile.EscapedNs();
  if (cpu == nullptr || escaped_ns < kLeastEscapedNs) return;
  const double percent = Percent(escaped_ns, cpu->counted);
  if (percent < kEscapeNotePercent) return;

  const std::string text = fmt::format("{:.0f} % of the CPU time ({}) escaped the sampler. {}", percent,
                                       Duration(escaped_ns), ExplainGaps(profile));
  findings.push_back(percent >= kEscapeWarningPercent ? Warning(text) : Note(text));
}

}  // namespace xprof
