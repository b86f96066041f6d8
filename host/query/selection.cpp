#include "host/query/selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/base/choices.h"
#include "host/diagnosis/diagnosis.h"
#include "host/load/open_profile.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// A stack of system code alone stays whole.
void HideSystemFrames(Profile& profile, StackMode mode) {
  std::vector<bool> is_system;
  for (const FrameInfo& frame : profile.frames)
    is_system.push_back(IsSystemCode(profile.images[frame.image].record));
  std::vector<uint32_t> shown = {kRootStack, kSkippedStack, kUnknownStack};
  std::vector<bool> has_user_code(shown.size());
  TreeIndex interned;
  for (const size_t old_count = profile.stacks.size(); shown.size() < old_count;) {
    const StackNode node = profile.stacks[shown.size()];
    has_user_code.push_back(has_user_code[node.parent] || !is_system[node.frame]);
    const bool is_first_below = has_user_code[node.parent] && !is_system[profile.stacks[node.parent].frame];
    shown.push_back(shown[node.parent]);
    if (is_system[node.frame] && !(mode == StackMode::kUserPlusOne && is_first_below)) continue;
    shown.back() = profile.ChildStack(interned, shown.back(), node.frame);
  }
  for (Sample& sample : profile.samples) {
    if (has_user_code[sample.stack]) sample.stack = shown[sample.stack];
  }
  ChargeKernelCallers(profile);
}

// The filters of one dimension.
class Sieve {
 public:
  explicit Sieve(const Dimension& dimension) : keys_(dimension) {}
  void Add(const Filter& filter) { filters_.push_back(filter); }

  bool Passes(const Profile& profile, const Query& query, const Sample& sample) {
    const uint32_t key =
        keys_.KeyOf({profile, sample, ChargedSite(profile, query, sample, keys_.dimension().IsByLine())});
    if (key == verdicts_.size()) verdicts_.push_back(Judge(keys_.Value(key)));
    return verdicts_[key];
  }

  void ReportUnmatched(std::vector<NoteRecord>& findings) const {
    for (const Filter& filter : filters_) {
      if (std::ranges::count(seen_, filter.value) > 0) continue;
      const std::string nearest = Nearest(filter.value, seen_);
      findings.push_back(
          {Severity::kWarning,
           fmt::format("No sample has {0}={1}. {2}-group-by {0} lists the values.", filter.dimension->name,
                       filter.value, nearest.empty() ? "" : "Did you mean " + nearest + "? ")});
    }
  }

 private:
  bool Judge(const Cell& value) {
    const std::string text = value.IsNumber() ? std::to_string(value.count) : value.text;
    // A thread may be named without its id, and a folded function without its other names.
    const std::string bare = text.substr(0, std::min(text.rfind(" (TID: "), text.rfind(" [or ")));
    seen_.insert(seen_.end(), {text, bare});
    bool is_wanted = std::ranges::all_of(filters_, &Filter::is_negated);
    for (const Filter& filter : filters_) {
      if (filter.value != text && filter.value != bare) continue;
      if (filter.is_negated) return false;
      is_wanted = true;
    }
    return is_wanted;
  }

  DimensionKeys keys_;
  std::vector<Filter> filters_;
  std::vector<bool> verdicts_;  // By key.
  std::vector<std::string> seen_;
};

void DropSamples(Profile& profile, const Selection& selection, const Query& query) {
  std::map<const Dimension*, Sieve> sieves;
  for (const Filter& filter : selection.filters)
    sieves.try_emplace(filter.dimension, *filter.dimension).first->second.Add(filter);
  SparseColumn durations_ns;
  SparseColumn delays_ns;
  size_t kept = 0;
  for (size_t index = 0; index < profile.samples.size(); ++index) {
    const Sample& sample = profile.samples[index];
    bool passes = profile.TimeOf(sample) >= selection.from_ns && profile.TimeOf(sample) < selection.until_ns;
    for (auto& entry : sieves) passes &= entry.second.Passes(profile, query, sample);
    if (passes) {
      durations_ns.Append(kept, profile.durations_ns.At(index));
      delays_ns.Append(kept, profile.delays_ns.At(index));
      profile.samples[kept++] = sample;
      continue;
    }
    MetricInfo& metric = profile.metrics[sample.metric];
    metric.sampled -= sample.weight;
    metric.counted -= std::min(metric.counted, sample.weight);
    metric.sample_count -= sample.count;
  }
  const std::string counts = fmt::format("The filters keep {} samples.", profile.SampleCount());
  profile.findings->push_back({kept == 0 ? Severity::kWarning : Severity::kNote, counts});
  profile.samples.resize(kept);
  profile.durations_ns = std::move(durations_ns);
  profile.delays_ns = std::move(delays_ns);
  for (const auto& entry : sieves) entry.second.ReportUnmatched(*profile.findings);
}

void CountInsteadOfWeighing(Profile& profile) {
  for (Sample& sample : profile.samples) {
    if (profile.IsSampled(sample)) sample.weight = sample.count;
  }
  for (MetricInfo& metric : profile.metrics) {
    if (metric.period == 0) continue;
    metric.unit = Unit::kEvents;
    metric.period = 1;
    metric.sampled = metric.counted = metric.sample_count;
  }
  profile.formulas.clear();
}

}  // namespace

void Select(Profile& profile, const Selection& selection, const Query& query) {
  profile.findings = Diagnose(profile);
  if (selection.stack_mode != StackMode::kAll) HideSystemFrames(profile, selection.stack_mode);
  if (!selection.filters.empty() || selection.HasTimeFilter()) DropSamples(profile, selection, query);
  if (selection.counts_samples) CountInsteadOfWeighing(profile);
}

}  // namespace xprof
