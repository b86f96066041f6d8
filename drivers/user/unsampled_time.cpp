#include "drivers/user/unsampled_time.h"

#include <algorithm>
#include <cstdio>
#include <vector>

#include "target/base/posix.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr const char* kNotSampledFrame = "[Not sampled]";

std::string SecondsText(uint64_t time_ns) {
  char text[sizeof "18446744073.710 s"];
  std::snprintf(text, sizeof text, "%.3f s", static_cast<double>(time_ns) / kSecond);
  return text;
}

}  // namespace

void UnsampledTime::Add(const Shortfall& shortfall) {
  constexpr size_t kMostPrograms = 3;
  if (shortfall.is_in_pause) return;
  const Cause cause = CauseOf(shortfall);
  WriteSamples(shortfall, cause.frame);

  Sum& sum = sums_[cause.words + cause.refusal.what];
  sum.cpu_ns += shortfall.cpu_ns;
  sum.words = cause.words;
  sum.refusal = cause.refusal;
  if (sum.programs.size() < kMostPrograms) sum.programs.insert(shortfall.name);
}

UnsampledTime::Cause UnsampledTime::CauseOf(const Shortfall& shortfall) const {
  using Kind = Shortfall::Kind;
  if (shortfall.kind == Kind::kEndedUnseen) return {"[Ended unseen]", "in processes that ended unseen", {}};

  const Problem refusal = offers_.RefusalOf(shortfall.pid);
  if (refusal.failed()) return {kNotSampledFrame, "in processes that could not be sampled", refusal};
  if (shortfall.kind == Kind::kSystemTime) return {"[System time]", "in the kernel", {}};
  if (sampling_ == UserSampling::kStopping) {
    return {kNotSampledFrame, "in threads that were new or made system calls, and so were not stopped", {}};
  }
  if (sampling_ == UserSampling::kAttaching && shortfall.kind == Kind::kUnwatched) {
    return {"[Before attaching]", "before attaching", {}};
  }
  return {kNotSampledFrame, "between samples (from a late timer, lost samples or very short threads)", {}};
}

// A sample stands for the time before it, so the time is spread over many that are short.
void UnsampledTime::WriteSamples(const Shortfall& shortfall, const char* frame) {
  constexpr uint64_t kMostWeightNs = 10 * kMillisecond;

  TracedSite& site = sites_[frame];
  if (site.frames.empty()) {
    site.frames = {sink_.NamedFrame("[Unknown]", frame)};
    site.end = StackEnd::kNotSampled;
  }

  const uint64_t count = (shortfall.cpu_ns + kMostWeightNs - 1) / kMostWeightNs;
  const uint64_t step_ns = (shortfall.until_ns - shortfall.since_ns) / count;
  uint64_t rest_ns = shortfall.cpu_ns;
  for (uint64_t left = count; left > 0; --left) {
    SampleRecord sample;
    sample.cpu = shortfall.cpu;
    sample.metric = kCpuTimeMetric;
    sample.weight = rest_ns / left;
    rest_ns -= sample.weight;
    sink_.AddSample(shortfall.until_ns - (left - 1) * step_ns, {shortfall.pid, shortfall.pid}, site, sample);
  }
}

void UnsampledTime::WriteNotes(uint64_t sampled_ns, uint64_t unknown_owners_ns) const {
  // Less is within the rounding of the kernel's accounts.
  constexpr uint64_t kLeastNotedNs = 30 * kMillisecond;
  // From this part of the time on, the shares of the functions may mislead.
  constexpr uint64_t kMisleadingParts = 4;
  constexpr uint64_t kLeastMisleadingNs = 250 * kMillisecond;

  if (unknown_owners_ns >= kLeastNotedNs) {
    const std::string text = "Left out are " + SecondsText(unknown_owners_ns) +
                             " of CPU time in processes that ended before their owner was known. "
                             "The shortest commands of this user may be among them.";
    sink_.OnTopicalNote({Severity::kNote, text, NoteTopic::kRun});
  }
  if (sampling_ == UserSampling::kNone) return;

  uint64_t missed_ns = 0;
  std::vector<std::string> parts;
  std::string reasons;
  for (const auto& entry : sums_) {
    const Sum& sum = entry.second;
    missed_ns += sum.cpu_ns;
    parts.push_back(SecondsText(sum.cpu_ns) + " " + sum.words);
    if (!sum.refusal.failed() || sum.cpu_ns < kLeastNotedNs) continue;
    reasons += " Not sampled: " + Join({sum.programs.begin(), sum.programs.end()}, ", ") + ", because " +
               sum.refusal.what + "; " + sum.refusal.remedy + ".";
  }
  if (parts.empty() || (sampling_ == UserSampling::kSystem && missed_ns < kLeastNotedNs)) return;

  const uint64_t all_ns = missed_ns + sampled_ns;
  const bool misleads = missed_ns >= kLeastMisleadingNs && missed_ns * kMisleadingParts >= all_ns;
  const std::string text = "Of " + SecondsText(all_ns) + " of CPU time, " + SecondsText(missed_ns) +
                           " were missed and show without a function: " + Join(parts, ", ") + "." + reasons;
  sink_.OnTopicalNote(misleads ? NoteRecord{Severity::kWarning, text, NoteTopic::kEveryReport}
                               : NoteRecord{Severity::kNote, text, NoteTopic::kRun});
}

}  // namespace xprof
