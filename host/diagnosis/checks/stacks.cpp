// Whether the call stacks are whole.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "host/diagnosis/checks/checks.h"
#include "host/diagnosis/checks/cut_stacks.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// The commonest cause, and within it the commonest place.
const StackEnding& CommonestEnding(const CutsByEnding& cuts) {
  std::array<uint64_t, kStackEndCount> weights{};
  for (const auto& [ending, cut] : cuts) weights[static_cast<size_t>(ending.end)] += cut.weight;
  const auto rank = [&](const CutsByEnding::value_type& entry) {
    return std::pair(weights[static_cast<size_t>(entry.first.end)], entry.second.weight);
  };
  return std::ranges::max_element(cuts, {}, rank)->first;
}

std::string ExplainMissingRules(EndCode code) {
  switch (code) {
    case EndCode::kOwn:
      return "which has no usable unwind data there. Build it with -fasynchronous-unwind-tables, give "
             "its assembly .cfi directives, or name its debug file's directory with -search-dir";
    case EndCode::kAssembly:
      return "in assembly without unwind data. Give it .cfi directives";
    case EndCode::kGo:
      return "in code that Go's function table does not describe";
    case EndCode::kGenerated:
      return "generated code that keeps no frame pointer. A Java VM keeps one with -XX:+PreserveFramePointer";
    case EndCode::kVdso:
      return "the kernel's own code, which has no usable unwind data there";
    case EndCode::kUnreadable:
      return "which could not be read on the target";
    case EndCode::kUnmapped:
      return "outside every known mapping";
    default:
      return "which came with the system and has no usable unwind data there";
  }
}

constexpr const char* kStopAttachedKnob = "-knob stop-attached-process=true";

bool WasAttached(const StreamInfo& stream) { return stream.has_end && !stream.exit; }

// Whole stacks are had on such a kernel by stopping threads. Another note says why that was not done.
std::string ExplainFramePointers(const StreamInfo& stream) {
  const std::string cause =
      "and follow frame pointers, which cannot be checked, since this kernel cannot copy stacks. ";
  if (stream.description.is_offload_target) {
    return cause +
           "Build with -fno-omit-frame-pointer, or launch the card's program with -target for whole stacks";
  }
  const bool is_of_one_process = WasAttached(stream) && !stream.description.command.empty();
  if (is_of_one_process) {
    return cause + kStopAttachedKnob + " unwinds them fully, by stopping the process for each sample";
  }
  return cause + "They are right for code that is built with -fno-omit-frame-pointer";
}

std::string ExplainDeepStacks(const StreamInfo& stream, EndCode code) {
  if (stream.IsSampledByStops()) return "whose frame leads to memory that could not be read";
  std::string cause = "and go on past the kernel's copy, which ends at its size or at an untouched page";
  if (code == EndCode::kGo) cause += ", or they go on in a goroutine's stack";

  if (WasAttached(stream)) {
    return cause +
           ". A process that xprof attaches to is not stopped to read the rest; start it under xprof, or "
           "pass " +
           kStopAttachedKnob;
  }

  const bool has_reason_not_to_stop =
      std::ranges::count(stream.notes, NoteTopic::kCallers, &NoteRecord::topic) > 0;
  if (has_reason_not_to_stop) {
    return cause + ". Their thread could not be stopped to read the rest, as another message explains";
  }
  return cause +
         ". They were taken inside a system call, an interrupt or the scheduler, "
         "or before their thread could be stopped to read the rest";
}

// What follows "end in MODULE, ".
std::string ExplainEnding(const Profile& profile, const StackEnding& ending) {
  if (ending.code == EndCode::k32Bit) return "as the stacks of a 32-bit program are not unwound";
  const bool is_limit_of_recording =
      ending.end == StackEnd::kCopyExhausted || ending.end == StackEnd::kFramePointers;
  if (profile.IsImport() && is_limit_of_recording) {
    return "and follow frame pointers, or outgrow perf's copy or the CPU's branch records. Record with "
           "'--call-graph dwarf,65528', or with xprof";
  }

  switch (ending.end) {
    case StackEnd::kCopyExhausted:
      return ExplainDeepStacks(profile.streams[ending.stream], ending.code);
    case StackEnd::kCutByPressure:
      return "and were cut so that the agent could keep up. " + HowToRecordLess(profile);
    case StackEnd::kFramePointers:
      return ExplainFramePointers(profile.streams[ending.stream]);
    case StackEnd::kStaleStackPointer:
      return "inside a system call, for which this kernel gives a stale stack pointer. Linux 4.1 and later "
             "give their callers";
    case StackEnd::kCapped:
      return "and were cut at the size that was asked for";
    case StackEnd::kUnreadableCode:
      return "which could not be read on the target; the message about binaries gives the cause";
    case StackEnd::kBadFrame:
      if (ending.code == EndCode::kUnmapped) return ExplainMissingRules(ending.code);
      return "whose frame leads to no caller: its unwind data is wrong there, or its stack was made by hand";
    default:
      return ExplainMissingRules(ending.code);
  }
}

// Nothing when the cuts are too few to matter. A cut that the user asked for spoils nothing. Nor do those in
// the system's code, which the user cannot mend, unless they take much of a run that is not short.
std::optional<Severity> SeverityOfCuts(const CutsByEnding& cuts, uint64_t whole_weight) {
  CutStacks all;
  CutStacks unasked;
  CutStacks outside_system;
  for (const auto& [ending, cut] : cuts) {
    all.Add(cut);
    if (ending.end == StackEnd::kCapped) continue;
    unasked.Add(cut);
    if (ending.code != EndCode::kSystem && ending.code != EndCode::kVdso) outside_system.Add(cut);
  }

  struct CutThreshold {
    double percent;
    uint64_t count;
  };
  constexpr CutThreshold kWorthANote{.percent = 2, .count = 5};
  constexpr CutThreshold kSpoilsProfile{.percent = 10, .count = 20};
  constexpr CutThreshold kSpoilsProfileInSystemCode{.percent = 25, .count = 200};
  const auto reaches = [&](const CutStacks& cut, const CutThreshold& threshold) {
    return Percent(cut.weight, whole_weight) >= threshold.percent && cut.count >= threshold.count;
  };
  if (reaches(outside_system, kSpoilsProfile) || reaches(unasked, kSpoilsProfileInSystemCode)) {
    return Severity::kWarning;
  }
  if (reaches(all, kWorthANote)) return Severity::kNote;
  return std::nullopt;
}

std::string DescribeCuts(const Profile& profile, const MetricInfo& metric, const CutsByEnding& cuts) {
  const StackEnding& commonest = CommonestEnding(cuts);
  uint64_t weight = 0;
  uint64_t weight_there = 0;
  for (const auto& [ending, cut] : cuts) {
    weight += cut.weight;
    if (ending.end == commonest.end && ending.image == commonest.image) weight_there += cut.weight;
  }

  std::string fate = "were in a damaged part of the result";
  if (commonest.end != StackEnd::kDamaged) {
    fate = fmt::format("end in {}, {}", BaseName(profile.images[commonest.image].record.path),
                       ExplainEnding(profile, commonest));
  }
  return fmt::format(
      "{:.1f} % of {} has stacks that are incomplete, and hang under [Skipped stack frame(s)]. {} of them "
      "{}.",
      Percent(weight, metric.sampled), metric.name, 2 * weight_there > weight ? "Most" : "Many", fate);
}

}  // namespace

// The check goes by weight, since deep stacks are sampled less often than others. It tells of one metric
// only: the first of those with the gravest finding.
void CheckStacks(const Profile& profile, Findings& findings) {
  if (profile.IncompleteStackCount() == 0) return;
  const std::vector<CutsByEnding> cuts = TallyCutStacks(profile);
  std::optional<NoteRecord> worst;
  for (size_t index = 0; index < cuts.size(); ++index) {
    const MetricInfo& metric = profile.metrics[index];
    const std::optional<Severity> severity = SeverityOfCuts(cuts[index], metric.sampled);
    if (!severity || (worst && worst->severity >= *severity)) continue;
    worst = NoteRecord{.severity = *severity,
                       .text = DescribeCuts(profile, metric, cuts[index]),
                       .topic = NoteTopic::kCallers};
  }
  if (worst) findings.push_back(*worst);
}

}  // namespace xprof
