#include "host/model/profile.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "target/base/text.h"

namespace xprof {

uint64_t SparseColumn::At(size_t sample) const {
  const auto found = std::ranges::lower_bound(entries_, std::pair<size_t, uint64_t>(sample, 0));
  return found != entries_.end() && found->first == sample ? found->second : 0;
}

bool IsSystemCode(const ImageRecord& image) {
  const bool is_library =
      (image.path.starts_with("/lib") || image.path.starts_with("/usr/lib")) && Contains(image.path, ".so");
  return image.kind == ImageKind::kKernel || image.kind == ImageKind::kVdso ||
         (image.kind == ImageKind::kFile && is_library);
}

uint64_t StreamInfo::PausedNs() const {
  uint64_t sum = 0;
  for (size_t index = 0; index < pauses.size(); ++index) {
    const uint64_t until_ns =
        std::min(end.time_ns, index + 1 < pauses.size() ? pauses[index + 1].time_ns : end.time_ns);
    if (pauses[index].is_paused) sum += until_ns - std::min(until_ns, pauses[index].time_ns);
  }
  return sum;
}

Profile::Profile()
    : images{{{0, ImageKind::kUnmapped, kUnknownName}}},
      frames{{kNoImage, 0}, {kNoImage, 0}},
      stacks{{kRootStack, kUnknownFrame}, {kRootStack, kSkippedFrame}, {kRootStack, kUnknownFrame}},
      label_sets(1) {}

bool Profile::IsComplete() const {
  const auto is_whole = [](const StreamInfo& stream) { return stream.has_end && !stream.IsDamaged(); };
  return !streams.empty() && MissingStreamCount() == 0 && !symbols_are_damaged &&
         std::ranges::all_of(streams, is_whole);
}

uint64_t Profile::ElapsedNs() const {
  uint64_t longest = 0;
  for (const StreamInfo& stream : streams)
    if (stream.description.run == 0) longest = std::max(longest, stream.delay_ns + stream.ElapsedNs());
  return longest;
}

uint64_t Profile::Losses(LossKind kind) const {
  uint64_t count = 0;
  for (const StreamInfo& stream : streams) count += stream.losses[static_cast<size_t>(kind)];
  return count;
}

uint64_t Profile::LostSampleCount() const {
  return Losses(LossKind::kRingFull) + Losses(LossKind::kAgentBusy) + Losses(LossKind::kLinkSlow);
}

uint64_t Profile::IncompleteStackCount() const {
  uint64_t count = 0;
  for (const Sample& sample : samples) count += IsIncomplete(sample.end) ? sample.count : 0;
  return count;
}

bool Profile::HasData() const {
  return IsCountedOnly() || std::ranges::any_of(metrics, &MetricInfo::had_samples);
}

uint64_t Profile::TimeOf(const Sample& sample) const {
  const StreamInfo& stream = streams[threads[sample.thread].stream];
  return sample.time_ns - std::min(sample.time_ns, stream.start.time_ns) + stream.delay_ns;
}

uint64_t Profile::SampleCount() const {
  uint64_t count = 0;
  for (const MetricInfo& metric : metrics)
    count += metric.kind != MetricKind::kSpan ? metric.sample_count : 0;
  return count;
}

size_t Profile::ThreadCount() const {
  std::set<std::tuple<uint32_t, uint32_t, uint64_t>> distinct;
  for (const ThreadInfo& thread : threads)
    if (streams[thread.stream].description.run == 0)
      distinct.emplace(thread.stream, thread.record.tid, thread.record.start_ns);
  return distinct.size();
}

int64_t Profile::RankOf(const ThreadInfo& thread) const {
  return std::max(streams[thread.stream].description.rank, processes[thread.process].rank);
}

std::set<int64_t> Profile::Ranks() const {
  std::set<int64_t> ranks;
  for (const ThreadInfo& thread : threads) ranks.insert(RankOf(thread));
  ranks.erase(ranks.begin(), ranks.lower_bound(0));
  return ranks;
}

size_t Profile::MissingStreamCount() const {
  const size_t present =
      std::ranges::count(streams, 0U, [](const StreamInfo& stream) { return stream.description.run; });
  return manifest.rank_count - std::min<size_t>(manifest.rank_count, present);
}

size_t Profile::SampledCount() const {
  size_t count = 0;
  for (const MetricInfo& metric : metrics) count += metric.period != 0 ? metric.sample_count : 0;
  return count;
}

bool Profile::IsCountedOnly() const {
  return !metrics.empty() && std::ranges::none_of(metrics, &MetricInfo::HasColumn);
}

size_t Profile::FindMetric(std::string_view name) const {
  const auto found = std::ranges::find(metrics, name, &MetricInfo::name);
  return found != metrics.end() ? static_cast<size_t>(found - metrics.begin()) : kNoMetric;
}

const std::string& Profile::LabelOf(uint32_t labels, std::string_view key) const {
  static const std::string none;
  const auto found = std::ranges::find(label_sets[labels], key, &Label::key);
  return found != label_sets[labels].end() ? found->value : none;
}

const MetricInfo* Profile::CpuTime() const {
  const auto found = std::ranges::find(metrics, "CPU Time", &MetricInfo::name);
  return found != metrics.end() ? &*found : nullptr;
}

uint64_t Profile::UnsampledCpuNs() const {
  const MetricInfo* cpu = CpuTime();
  return cpu != nullptr && cpu->counted > cpu->sampled ? cpu->counted - cpu->sampled : 0;
}

uint64_t Profile::EscapedNs() const {
  uint64_t sum = 0;
  for (const StreamInfo& stream : streams) sum += stream.escaped_ns;
  return sum;
}

const ExitRecord* Profile::Exit() const {
  const ExitRecord* chosen = nullptr;
  for (const StreamInfo& stream : streams) {
    if (stream.exit && (chosen == nullptr || (chosen->code == 0 && stream.exit->code != 0)))
      chosen = &*stream.exit;
  }
  return chosen;
}

uint32_t Profile::ChildStack(TreeIndex& index, uint32_t parent, uint32_t frame) {
  const uint32_t stack =
      index.Child(parent, frame, static_cast<uint32_t>(stacks.size()),
                  [this](uint32_t node) { return PairKey(stacks[node].parent, stacks[node].frame); });
  if (stack == stacks.size()) stacks.push_back({parent, frame});
  return stack;
}

const Site& Profile::InnermostSite(const Sample& sample) const {
  const FrameInfo& frame = frames[stacks[sample.stack].frame];
  return sites[frame.first_site + frame.site_count - 1];
}

std::string Profile::ModuleName(const FunctionInfo& function) const {
  return function.symbol->module.empty() ? BaseName(images[function.image].record.path)
                                         : function.symbol->module;
}

}  // namespace xprof
