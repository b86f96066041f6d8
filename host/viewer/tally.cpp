#include "host/viewer/tally.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/query/device_tasks.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

constexpr uint64_t kMostBins = 512;

// Threads and queues; if those are too many, processes; and then the lightest share one track.
std::vector<uint8_t> AssignTracks(const Profile& profile, PageTally& tally) {
  const size_t device_time = profile.FindMetric(kDeviceTimeName);
  const bool by_process = profile.threads.size() > PageTally::kMostTracks && profile.processes.size() > 1;
  struct Candidate {
    PageTrack track;
    size_t samples = 0;
  };
  std::vector<Candidate> candidates;
  std::map<std::string, uint32_t> by_name;
  FlatMap<uint32_t> known;
  const auto candidate_of = [&](const Sample& sample) {
    const bool is_device = sample.metric == device_time;
    const auto entry = known.Insert(PairKey(sample.thread, is_device ? sample.labels : 0));
    if (!entry.second) return entry.first;
    const ThreadInfo& thread = profile.threads[sample.thread];
    const ProcessRecord& process = profile.processes[thread.process];
    const std::string host =
        profile.streams.size() > 1 ? profile.streams[thread.stream].description.host + ": " : "";
    const std::string group = profile.RankOf(thread) >= 0
                                  ? fmt::format("rank {}", profile.RankOf(thread))
                                  : fmt::format("{}{} (PID: {})", host, process.name, process.pid);
    const std::string name = is_device ? QueueNameOf(profile, sample)
                             : by_process
                                 ? group
                                 : fmt::format("{} (TID: {})", thread.record.name, thread.record.tid);
    const auto [named, is_new] = by_name.try_emplace(group + name, candidates.size());
    if (is_new) candidates.push_back({{name, group, is_device}});
    return entry.first = named->second;
  };
  for (const Sample& sample : profile.samples) {
    const uint32_t candidate = candidate_of(sample);
    ++candidates[candidate].samples;
  }
  std::vector<size_t> counts(candidates.size());
  std::ranges::transform(candidates, counts.begin(), &Candidate::samples);
  std::ranges::sort(counts, std::greater());
  const size_t least = counts.size() <= PageTally::kMostTracks ? 0 : counts[PageTally::kMostTracks - 2];
  if (least != 0) tally.tracks.push_back({"[Others]", "[Others]"});
  std::vector<uint8_t> track_of_candidate;
  for (const Candidate& candidate : candidates) {
    const bool is_kept = candidate.samples >= least && tally.tracks.size() < PageTally::kMostTracks;
    track_of_candidate.push_back(is_kept ? static_cast<uint8_t>(tally.tracks.size()) : 0);
    if (is_kept) tally.tracks.push_back(candidate.track);
  }
  if (by_process) tally.folded.emplace_back("The threads of each process or rank share a track.");
  if (least != 0)
    tally.folded.push_back(fmt::format("{} light tracks share the track [Others].",
                                       candidates.size() + 1 - tally.tracks.size()));
  std::vector<uint8_t> tracks;
  tracks.reserve(profile.samples.size());
  for (const Sample& sample : profile.samples) tracks.push_back(track_of_candidate[candidate_of(sample)]);
  return tracks;
}

class Tallier {
 public:
  Tallier(const Profile& profile, const Query& query)
      : profile_(profile),
        query_(query),
        tracks_(AssignTracks(profile, tally_)),
        shares_(profile.stacks.size()) {
    for (const Sample& sample : profile.samples) {
      shares_[sample.stack] +=
          static_cast<double>(sample.weight) /
          static_cast<double>(std::max<uint64_t>(profile.metrics[sample.metric].sampled, 1));
    }
    for (size_t stack = shares_.size() - 1; stack > 0; --stack)
      shares_[profile.stacks[stack].parent] += shares_[stack];
  }

  // Coarser and coarser, until it fits. The last step always does.
  PageTally Run() {
    constexpr std::pair<double, uint64_t> kSteps[] = {
        {0, kMostBins}, {1e-5, kMostBins}, {1e-4, 256}, {1e-3, 128}, {1e-2, 64}, {0.1, 32}, {0.1, 8}, {2, 1}};
    for (const auto& [least_share, bins] : kSteps) {
      if (!TryStep(least_share, bins)) continue;
      if (has_folded_)
        tally_.folded.push_back(
            fmt::format("Callers with under {:g} % of every metric are shown as [Folded frames].",
                        std::min(100.0, 100 * least_share)));
      if (bins < kMostBins)
        tally_.folded.push_back(fmt::format("The timeline has {} steps, not {}.", bins, kMostBins));
      break;
    }
    return std::move(tally_);
  }

 private:
  bool TryStep(double least_share, uint64_t bins) {
    tally_.bin_ns = std::max(kMillisecond, (profile_.ElapsedNs() / bins / kMillisecond + 1) * kMillisecond);
    tally_.bin_count = profile_.ElapsedNs() / tally_.bin_ns + 1;
    tally_.nodes.resize(1);
    tally_.by_node.clear();
    tally_.by_place.clear();
    tally_.places.clear();
    children_ = {};
    has_folded_ = false;
    node_of_stack_.assign(profile_.stacks.size(), 0);
    FlatMap<uint32_t> node_sums;
    FlatMap<uint32_t> place_sums;
    FlatMap<uint32_t> places;
    for (size_t index = 0; const Sample& sample : profile_.samples) {
      const uint64_t track = tracks_[index++];
      if (profile_.metrics[sample.metric].kind != MetricKind::kOrdinary) continue;
      const uint64_t bin = std::min(profile_.TimeOf(sample) / tally_.bin_ns, tally_.bin_count - 1);
      const auto add = [&](uint32_t item, FlatMap<uint32_t>& known, std::vector<PageTally::Sum>& sums) {
        const auto entry =
            known.Insert(PairKey(item, static_cast<uint32_t>(bin << 16 | track << 8 | sample.metric)));
        if (entry.second) {
          entry.first = static_cast<uint32_t>(sums.size());
          sums.push_back({item, track, bin, sample.metric, 0});
        }
        sums[entry.first].back() += sample.weight;
      };
      add(NodeOf(sample.stack, least_share), node_sums, tally_.by_node);
      const std::array<uint32_t, 2> frames = {profile_.stacks[sample.stack].frame,
                                              profile_.charged_frames[sample.stack]};
      const auto place = places.Insert(PairKey(frames[0], frames[1]));
      if (place.second) {
        place.first = static_cast<uint32_t>(tally_.places.size());
        tally_.places.push_back(frames);
      }
      if (profile_.IsSampled(sample)) add(place.first, place_sums, tally_.by_place);
      if (bins > 1 && (std::max(tally_.by_node.size(), tally_.by_place.size()) > PageTally::kMostSums ||
                       tally_.nodes.size() > PageTally::kMostNodes))
        return false;
    }
    return true;
  }

  // A light stack keeps its heavy callers and its innermost function.
  uint32_t NodeOf(uint32_t stack, double least_share) {
    if (node_of_stack_[stack] != 0) return node_of_stack_[stack];
    uint32_t heavy = stack;
    size_t light_frames = 0;
    for (; heavy != kRootStack && shares_[heavy] < least_share; heavy = profile_.stacks[heavy].parent)
      ++light_frames;
    if (light_frames <= 1) return WholeNodeOf(stack);
    has_folded_ = true;
    const uint32_t folded = Child(WholeNodeOf(heavy), PageTally::kFoldedFunction);
    return node_of_stack_[stack] =
               Child(folded, VisibleSites(profile_, query_, profile_.stacks[stack].frame).back().function);
  }

  uint32_t WholeNodeOf(uint32_t stack) {
    std::vector<uint32_t> unmapped;
    for (; stack != kRootStack && node_of_stack_[stack] == 0; stack = profile_.stacks[stack].parent)
      unmapped.push_back(stack);
    uint32_t node = node_of_stack_[stack];
    for (; !unmapped.empty(); unmapped.pop_back()) {
      for (const Site& site : VisibleSites(profile_, query_, profile_.stacks[unmapped.back()].frame))
        node = Child(node, site.function);
      node_of_stack_[unmapped.back()] = node;
    }
    return node;
  }

  uint32_t Child(uint32_t parent, uint32_t function) {
    auto& nodes = tally_.nodes;
    const uint32_t child =
        children_.Child(parent, function, static_cast<uint32_t>(nodes.size()),
                        [&](uint32_t node) { return PairKey(nodes[node].parent, nodes[node].function); });
    if (child == nodes.size()) nodes.push_back({parent, function});
    return child;
  }

  const Profile& profile_;
  const Query& query_;
  PageTally tally_;
  const std::vector<uint8_t> tracks_;  // By sample.
  std::vector<double> shares_;         // By stack: its total share, summed over the metrics.
  std::vector<uint32_t> node_of_stack_;
  TreeIndex children_;
  bool has_folded_ = false;
};

}  // namespace

PageTally TallyForPage(const Profile& profile, const Query& query) { return Tallier(profile, query).Run(); }

}  // namespace xprof
