// Whether the call stacks are whole.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "host/profile/checks/checks.h"

namespace xprof {
namespace {

const char* ExplainStackEnd(StackEnd end, bool is_imported) {
  if (is_imported && (end == StackEnd::kCopyExhausted || end == StackEnd::kFramePointers)) {
    return "follow frame pointers or outgrow perf's copy. Record with '--call-graph dwarf,65528', or with "
           "xprof";
  }
  switch (end) {
    case StackEnd::kCopyExhausted:
      return "are deeper than the kernel copies, and were taken inside a system call, or in a short run "
             "before their thread could be stopped";
    case StackEnd::kCutByPressure:
      return "were cut so that the agent could keep up. Raise -knob sampling-interval";
    case StackEnd::kFramePointers:
      return "follow frame pointers, which cannot be checked. -knob driver=ptrace unwinds them fully";
    case StackEnd::kCapped:
      return "were cut at the size that was asked for";
    case StackEnd::kDamaged:
      return "were in a damaged part of the result";
    default:
      return "reach code without usable unwind data. Build it with -fasynchronous-unwind-tables or "
             "-fno-omit-frame-pointer, or name its debug file's directory with -search-dir";
  }
}

}  // namespace

// By weight, since deep stacks are sampled less often than others.
void CheckStacks(const Profile& profile, Findings& findings) {
  std::vector<std::array<uint64_t, kStackEndCount>> weights(profile.metrics.size());
  for (const Sample& sample : profile.samples)
    weights[sample.metric][static_cast<size_t>(sample.end)] += IsIncomplete(sample.end) ? sample.weight : 0;
  for (size_t index = 0; index < weights.size() && profile.IncompleteStackCount() >= 3; ++index) {
    const MetricInfo& metric = profile.metrics[index];
    const double share =
        Percent(std::accumulate(weights[index].begin(), weights[index].end(), uint64_t{0}), metric.sampled);
    if (share < 2) continue;
    const auto commonest =
        static_cast<StackEnd>(std::ranges::max_element(weights[index]) - weights[index].begin());
    return findings.push_back(Warning(
        fmt::format("{:.1f} % of {} has stacks that are incomplete, and hang under [Skipped stack frame(s)]. "
                    "Most of them {}.",
                    share, metric.name, ExplainStackEnd(commonest, profile.manifest.analysis == "import"))));
  }
}

}  // namespace xprof
