#include "host/query/selection.h"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "host/diagnosis/diagnosis.h"
#include "host/model/arithmetic.h"
#include "host/query/dimension_filter.h"
#include "host/query/stack_filter.h"
#include "host/query/system_frames.h"
#include "host/query/time_filter.h"

namespace xprof {
namespace {

// All the filters of a selection.
class SampleFilter {
 public:
  SampleFilter(const Profile& profile, const Selection& selection, const Query& query)
      : profile_(profile), query_(query) {
    if (!selection.stack_filters.empty()) {
      stack_passes_ = StacksThatPass(profile, query, selection.stack_filters, warnings_of_stacks_);
    }
    for (const Filter& filter : selection.filters) {
      const auto entry = by_dimension_.try_emplace(filter.dimension->id, *filter.dimension).first;
      entry->second.Add(filter);
    }
  }

  // Every dimension sees every sample, so that it knows all the values that there are.
  bool Passes(const Sample& sample) {
    bool passes = profile_.time_range.Contains(profile_.TimeOf(sample));
    if (!stack_passes_.empty() && !stack_passes_[profile_.WholeStackOf(sample)]) passes = false;
    for (auto& [id, filter] : by_dimension_) {
      if (!filter.Passes(profile_, query_, sample)) passes = false;
    }
    return passes;
  }

  void WarnOfUnmatched(std::vector<NoteRecord>& findings) const {
    for (const auto& [id, filter] : by_dimension_) filter.WarnOfUnmatched(findings);
    findings.insert(findings.end(), warnings_of_stacks_.begin(), warnings_of_stacks_.end());
  }

 private:
  const Profile& profile_;
  const Query& query_;
  std::map<DimensionId, DimensionFilter> by_dimension_;
  std::vector<bool> stack_passes_;  // Empty where no filter looks at whole stacks.
  std::vector<NoteRecord> warnings_of_stacks_;
};

void TakeOutOfSums(const Sample& sample, Profile& profile) {
  StreamTotal& of_stream = profile.streams[profile.threads[sample.thread].stream].totals[sample.metric];
  of_stream.sampled = SaturatingSubtract(of_stream.sampled, sample.weight);
  of_stream.counted = SaturatingSubtract(of_stream.counted, sample.weight);

  MetricInfo& metric = profile.metrics[sample.metric];
  metric.sampled -= sample.weight;
  metric.counted = SaturatingSubtract(metric.counted, sample.weight);
  metric.sample_count -= sample.count;
}

// A slice goes with its first sample. Its others have the same time, stack and labels, and so go with it too.
void DropSamples(Profile& profile, SampleFilter& filter) {
  uint32_t kept_samples = 0;
  size_t kept_slices = 0;
  size_t next_slice = 0;
  for (size_t index = 0; index < profile.samples.size(); ++index) {
    const Sample sample = profile.samples[index];
    const bool starts_slice =
        next_slice < profile.slices.size() && profile.slices[next_slice].sample == index;
    if (starts_slice) ++next_slice;
    if (!filter.Passes(sample)) {
      TakeOutOfSums(sample, profile);
      continue;
    }

    if (starts_slice) {
      profile.slices[kept_slices] = profile.slices[next_slice - 1];
      profile.slices[kept_slices].sample = kept_samples;
      ++kept_slices;
    }
    profile.samples[kept_samples] = sample;
    ++kept_samples;
  }
  profile.samples.resize(kept_samples);
  profile.slices.resize(kept_slices);
}

void ApplyFilters(Profile& profile, const Selection& selection, const Query& query,
                  std::vector<NoteRecord>& findings) {
  profile.time_range = {.from_ns = selection.from_ns, .until_ns = selection.until_ns};
  if (selection.HasTimeFilter()) CutSlicesToTimeRange(profile);

  SampleFilter filter(profile, selection, query);
  DropSamples(profile, filter);

  findings.push_back({.severity = profile.samples.empty() ? Severity::kWarning : Severity::kNote,
                      .text = fmt::format("The filters keep {} samples.", profile.SampleCount())});
  filter.WarnOfUnmatched(findings);
}

void CountInsteadOfWeighing(Profile& profile) {
  for (Sample& sample : profile.samples) {
    if (profile.IsSampled(sample)) sample.weight = sample.count;
  }
  for (MetricInfo& metric : profile.metrics) {
    if (!metric.IsSampled()) continue;
    metric.unit = Unit::kEvents;
    metric.period = 1;
    metric.sampled = metric.sample_count;
    metric.counted = metric.sample_count;
  }
  // Events have different periods, so a ratio of their samples means nothing.
  profile.formulas.clear();
}

}  // namespace

Profile Selected(Profile whole, const Selection& selection, const Query& query) {
  std::vector<NoteRecord> findings = Diagnose(whole);
  Profile profile = std::move(whole);

  CorrectSkid(profile, selection.skid_correction);
  if (selection.stack_mode != StackMode::kAll) HideSystemFrames(profile, selection.stack_mode);
  if (selection.finds_loops || selection.loop_mode != LoopMode::kFunctionOnly) {
    AddLoops(profile, selection.loop_mode, query);
  }
  profile.is_filtered =
      !selection.filters.empty() || !selection.stack_filters.empty() || selection.HasTimeFilter();
  if (profile.is_filtered) ApplyFilters(profile, selection, query, findings);
  if (selection.counts_samples) CountInsteadOfWeighing(profile);

  profile.findings = std::move(findings);
  return profile;
}

}  // namespace xprof
