#include "host/viewer/tally.h"

#include <fmt/format.h>

#include <algorithm>

#include "target/base/flat_map.h"
#include "target/base/posix.h"
#include "target/base/tree_index.h"

namespace xprof {
namespace {

// About one bin for two pixels of a common screen.
constexpr uint64_t kMostBins = 512;

struct TallyResolution {
  double least_share;  // Of a stack that keeps all its frames.
  uint64_t bins;
};

// Tried in order until the tally fits. Callers are given up before the timeline is.
constexpr TallyResolution kTallyResolutions[] = {
    {0, kMostBins}, {1e-5, kMostBins}, {1e-4, 256}, {1e-3, 128}, {1e-2, 64}, {0.1, 32}, {0.1, 8},
};
// Whatever size this gives must do. Shares are summed over the metrics, so they can be more than 1.
constexpr TallyResolution kCoarsestResolution = {2, 1};

// By stack: the share that it and the stacks below it have of each metric, summed over the metrics.
std::vector<double> SharesOfStacks(const Profile& profile) {
  std::vector<double> shares(profile.stacks.size());
  for (const Sample& sample : profile.samples) {
    const uint64_t whole = std::max<uint64_t>(profile.metrics[sample.metric].sampled, 1);
    shares[sample.stack] += static_cast<double>(sample.weight) / static_cast<double>(whole);
  }
  for (size_t stack = shares.size() - 1; stack != kRootStack; --stack) {
    shares[profile.stacks[stack].parent] += shares[stack];
  }
  return shares;
}

// Sums the samples at one resolution.
class TallyBuilder {
 public:
  TallyBuilder(const Profile& profile, const Query& query, const std::vector<double>& shares,
               TallyResolution resolution)
      : profile_(profile),
        query_(query),
        shares_(shares),
        resolution_(resolution),
        node_of_stack_(profile.stacks.size(), kUnmapped),
        place_of_stack_(profile.stacks.size(), kNoPlace) {
    // Whole milliseconds, so that a selected range can be typed.
    const uint64_t bin_ms = profile.ElapsedNs() / resolution.bins / kMillisecond + 1;
    tally_.bin_ns = bin_ms * kMillisecond;
    tally_.bin_count = profile.ElapsedNs() / tally_.bin_ns + 1;
    tally_.nodes.emplace_back();
  }

  void Add(const Sample& sample, uint8_t track) {
    if (profile_.metrics[sample.metric].kind != MetricKind::kOrdinary) return;
    const uint64_t bin = std::min(profile_.TimeOf(sample) / tally_.bin_ns, tally_.bin_count - 1);
    PageTally::Sum sum{.item = NodeOf(sample.stack),
                       .track = track,
                       .bin = static_cast<uint32_t>(bin),
                       .metric = sample.metric,
                       .weight = sample.weight};
    AddToSums(sum, node_sum_index_, tally_.by_node);

    sum.item = PlaceOf(sample.stack);
    if (profile_.metrics[sample.metric].HasInstructions()) AddToSums(sum, place_sum_index_, tally_.by_place);
  }

  size_t LongestListSize() const {
    return std::max(tally_.nodes.size(), std::max(tally_.by_node.size(), tally_.by_place.size()));
  }

  PageTally Finish(PageTracks tracks) {
    tally_.tracks = std::move(tracks.tracks);
    tally_.remarks = std::move(tracks.remarks);
    if (has_folded_frames_) {
      const double least_percent = std::min(100.0, 100 * resolution_.least_share);
      tally_.remarks.push_back(fmt::format("Callers with under {:g} % of every metric are shown as {}.",
                                           least_percent, kFoldedFramesName));
    }
    if (resolution_.bins < kMostBins) {
      tally_.remarks.push_back(
          fmt::format("The timeline has {} steps, not {}.", resolution_.bins, kMostBins));
    }
    return std::move(tally_);
  }

 private:
  // The root is the node of the empty stack alone, so it can mark the stacks that have none yet.
  static constexpr uint32_t kUnmapped = kRootNode;
  static constexpr uint32_t kNoPlace = UINT32_MAX;

  static void AddToSums(const PageTally::Sum& addend, FlatMap<uint32_t>& index,
                        std::vector<PageTally::Sum>& sums) {
    static_assert((kMostBins + 1) * kMostPageTracks * kMaxMetrics <= UINT32_MAX);
    const auto slot =
        static_cast<uint32_t>((addend.bin * kMostPageTracks + addend.track) * kMaxMetrics + addend.metric);
    auto [position, is_new] = index.Insert(PairKey(addend.item, slot));
    if (is_new) {
      position = static_cast<uint32_t>(sums.size());
      sums.push_back(addend);
    } else {
      sums[position].weight += addend.weight;
    }
  }

  uint32_t PlaceOf(uint32_t stack) {
    if (place_of_stack_[stack] != kNoPlace) return place_of_stack_[stack];

    const PageTally::Place place{.sampled_frame = profile_.stacks[stack].frame,
                                 .charged_frame = profile_.charged_frames[stack]};
    auto [position, is_new] = place_index_.Insert(PairKey(place.sampled_frame, place.charged_frame));
    if (is_new) {
      position = static_cast<uint32_t>(tally_.places.size());
      tally_.places.push_back(place);
    }
    place_of_stack_[stack] = position;
    return position;
  }

  // A light stack keeps its heavy callers and its innermost function. The frames between become one.
  uint32_t NodeOf(uint32_t stack) {
    if (node_of_stack_[stack] != kUnmapped) return node_of_stack_[stack];

    uint32_t heavy_part = stack;
    size_t light_frame_count = 0;
    while (heavy_part != kRootStack && shares_[heavy_part] < resolution_.least_share) {
      heavy_part = profile_.stacks[heavy_part].parent;
      ++light_frame_count;
    }
    if (light_frame_count <= 1) return NodeWithAllFrames(stack);

    has_folded_frames_ = true;
    const uint32_t folded = Child(NodeWithAllFrames(heavy_part), PageTally::kFoldedFunction);
    const Site& innermost = VisibleSites(profile_, query_, profile_.stacks[stack].frame).back();
    node_of_stack_[stack] = Child(folded, innermost.function);
    return node_of_stack_[stack];
  }

  uint32_t NodeWithAllFrames(uint32_t stack) {
    std::vector<uint32_t> unmapped;  // Innermost first.
    uint32_t mapped = stack;
    while (mapped != kRootStack && node_of_stack_[mapped] == kUnmapped) {
      unmapped.push_back(mapped);
      mapped = profile_.stacks[mapped].parent;
    }

    uint32_t node = node_of_stack_[mapped];
    for (auto next = unmapped.rbegin(); next != unmapped.rend(); ++next) {
      for (const Site& site : VisibleSites(profile_, query_, profile_.stacks[*next].frame)) {
        node = Child(node, site.function);
      }
      node_of_stack_[*next] = node;
    }
    return node;
  }

  uint32_t Child(uint32_t parent, uint32_t function) {
    std::vector<PageTally::Node>& nodes = tally_.nodes;
    const auto key_of = [&](uint32_t node) { return PairKey(nodes[node].parent, nodes[node].function); };
    const uint32_t child = children_.Child(parent, function, static_cast<uint32_t>(nodes.size()), key_of);
    if (child == nodes.size()) nodes.push_back({.parent = parent, .function = function});
    return child;
  }

  const Profile& profile_;
  const Query& query_;
  const std::vector<double>& shares_;
  const TallyResolution resolution_;
  PageTally tally_;
  bool has_folded_frames_ = false;

  // These find what is in the tally already.
  std::vector<uint32_t> node_of_stack_;
  std::vector<uint32_t> place_of_stack_;
  TreeIndex children_;
  FlatMap<uint32_t> node_sum_index_;
  FlatMap<uint32_t> place_index_;
  FlatMap<uint32_t> place_sum_index_;
};

}  // namespace

PageTally TallyForPage(const Profile& profile, const Query& query, size_t most_entries) {
  PageTracks tracks = AssignPageTracks(profile);
  const std::vector<double> shares = SharesOfStacks(profile);

  for (const TallyResolution& resolution : kTallyResolutions) {
    TallyBuilder builder(profile, query, shares, resolution);
    const auto fits = [&] { return builder.LongestListSize() <= most_entries; };
    for (size_t index = 0; index < profile.samples.size() && fits(); ++index) {
      builder.Add(profile.samples[index], tracks.track_of_sample[index]);
    }
    if (fits()) return builder.Finish(std::move(tracks));
  }

  TallyBuilder builder(profile, query, shares, kCoarsestResolution);
  for (size_t index = 0; index < profile.samples.size(); ++index) {
    builder.Add(profile.samples[index], tracks.track_of_sample[index]);
  }
  return builder.Finish(std::move(tracks));
}

}  // namespace xprof
