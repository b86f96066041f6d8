// What a profile tells about its run and its metrics.
#include "host/model/profile.h"

#include <algorithm>
#include <tuple>

#include "host/model/arithmetic.h"

namespace xprof {
namespace {

template <typename Predicate>
std::optional<MetricIndex> FirstMetricThat(const std::vector<MetricInfo>& metrics, Predicate matches) {
  const auto found = std::ranges::find_if(metrics, matches);
  if (found == metrics.end()) return std::nullopt;
  return static_cast<MetricIndex>(found - metrics.begin());
}

}  // namespace

Profile::Profile() {
  label_sets.emplace_back();  // kNoLabels

  images.push_back({.record = {.kind = ImageKind::kUnmapped, .path = kUnknownName}});  // kNoImage

  frames.push_back({.image = kNoImage});  // kSkippedFrame
  frames.push_back({.image = kNoImage});  // kUnknownFrame

  // kRootStack, whose frame is never shown.
  stacks.push_back({.parent = kRootStack, .frame = kUnknownFrame});
  stacks.push_back({.parent = kRootStack, .frame = kSkippedFrame});  // kSkippedStack
  stacks.push_back({.parent = kRootStack, .frame = kUnknownFrame});  // kUnknownStack
}

bool Profile::IsComplete() const {
  if (streams.empty() || MissingStreamCount() > 0 || symbols_are_damaged) return false;
  const auto is_whole = [](const StreamInfo& stream) { return stream.has_end && !stream.IsDamaged(); };
  return std::ranges::all_of(streams, is_whole);
}

bool Profile::HasData() const {
  return IsCountedOnly() || std::ranges::any_of(metrics, &MetricInfo::had_samples);
}

uint64_t Profile::ElapsedNs() const {
  uint64_t latest_end_ns = 0;
  for (const StreamInfo& stream : streams) {
    if (stream.IsFirstRun()) latest_end_ns = std::max(latest_end_ns, stream.delay_ns + stream.ElapsedNs());
  }
  return latest_end_ns;
}

uint64_t Profile::UnpausedNs() const {
  return streams.empty() ? 0 : SaturatingSubtract(ElapsedNs(), streams.front().PausedNs());
}

uint64_t Profile::CpuCountOfAllHosts() const {
  std::map<std::string, uint32_t> cpus_of_host;
  for (const StreamInfo& stream : streams)
    cpus_of_host[stream.description.host] = stream.description.cpu_count;
  uint64_t count = 0;
  for (const auto& [host, cpu_count] : cpus_of_host) count += cpu_count;
  return count;
}

uint64_t Profile::StartUnixNs() const {
  uint64_t first_ns = 0;
  for (const StreamInfo& stream : streams) {
    const uint64_t start_ns = stream.start.unix_ns;
    if (start_ns != 0 && (first_ns == 0 || start_ns < first_ns)) first_ns = start_ns;
  }
  return first_ns;
}

uint64_t Profile::EndUnixNs() const {
  uint64_t last_ns = 0;
  for (const StreamInfo& stream : streams) last_ns = std::max(last_ns, stream.end.unix_ns);
  return last_ns;
}

uint64_t Profile::Losses(LossKind kind) const {
  uint64_t count = 0;
  for (const StreamInfo& stream : streams) count += stream.Losses(kind);
  return count;
}

uint64_t Profile::LostSampleCount() const {
  return Losses(LossKind::kRingFull) + Losses(LossKind::kAgentBusy) + Losses(LossKind::kLinkSlow);
}

size_t Profile::ThreadCount() const {
  // A thread has a record for each program that it executes, all with the same tid and start.
  std::set<std::tuple<uint32_t, uint32_t, uint64_t>> distinct;
  for (const ThreadInfo& thread : threads) {
    if (!streams[thread.stream].IsFirstRun()) continue;
    distinct.emplace(thread.stream, thread.record.tid, thread.record.start_ns);
  }
  return distinct.size();
}

int64_t Profile::RankOf(const ThreadInfo& thread) const {
  return std::max(streams[thread.stream].description.rank, processes[thread.process].rank);
}

std::set<int64_t> Profile::Ranks() const {
  std::set<int64_t> ranks;
  for (const ThreadInfo& thread : threads) {
    const int64_t rank = RankOf(thread);
    if (rank >= 0) ranks.insert(rank);
  }
  return ranks;
}

size_t Profile::MissingStreamCount() const {
  const auto present = static_cast<size_t>(std::ranges::count_if(streams, &StreamInfo::IsFirstRun));
  return SaturatingSubtract(manifest.rank_count, present);
}

const ExitRecord* Profile::Exit() const {
  const ExitRecord* first = nullptr;
  for (const StreamInfo& stream : streams) {
    if (!stream.exit) continue;
    if (stream.exit->code != 0) return &*stream.exit;
    if (first == nullptr) first = &*stream.exit;
  }
  return first;
}

std::vector<const StreamRecord*> Profile::DistinctCpus() const {
  std::set<std::pair<std::string, std::string>> seen;
  std::vector<const StreamRecord*> distinct;
  for (const StreamInfo& stream : streams) {
    const StreamRecord& description = stream.description;
    if (!stream.IsDescribed()) continue;
    const bool is_new = seen.emplace(description.architecture, description.cpu_name).second;
    if (is_new) distinct.push_back(&description);
  }
  return distinct;
}

std::optional<MetricIndex> Profile::FindMetric(MetricRole role) const {
  return FirstMetricThat(metrics, [&](const MetricInfo& own) { return own.role == role; });
}

std::optional<MetricIndex> Profile::FindMetricLike(const MetricRecord& metric) const {
  return FirstMetricThat(metrics, [&](const MetricInfo& own) { return AreSameMetric(own, metric); });
}

std::optional<MetricIndex> Profile::FindMetricNamed(std::string_view name) const {
  return FirstMetricThat(metrics, [&](const MetricInfo& own) { return own.name == name; });
}

const MetricInfo* Profile::MetricWith(MetricRole role) const {
  const std::optional<MetricIndex> index = FindMetric(role);
  return index ? &metrics[*index] : nullptr;
}

bool Profile::IsCountedOnly() const {
  return !metrics.empty() && std::ranges::none_of(metrics, &MetricInfo::HasColumn);
}

uint64_t Profile::UnsampledCpuNs() const {
  const MetricInfo* cpu = CpuTime();
  return cpu != nullptr ? SaturatingSubtract(cpu->counted, cpu->sampled) : 0;
}

uint64_t Profile::UnsampledSystemNs() const {
  uint64_t system_ns = 0;
  for (const StreamInfo& stream : streams) {
    if (stream.exit && !stream.description.samples_kernel) system_ns += stream.exit->system_ns;
  }
  return std::min(system_ns, UnsampledCpuNs());
}

uint64_t Profile::AccountedCpuNs() const {
  uint64_t sum_ns = 0;
  for (const Sample& sample : samples) {
    if (sample.end == StackEnd::kNotSampled) sum_ns += sample.weight;
  }
  return sum_ns;
}

uint64_t Profile::EscapedNs() const {
  uint64_t sum_ns = 0;
  for (const StreamInfo& stream : streams) sum_ns += stream.escaped_ns;
  return sum_ns;
}

}  // namespace xprof
