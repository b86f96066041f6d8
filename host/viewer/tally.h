// A profile summed down to what a page can hold. Each function's own weight stays exact.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "host/query/query.h"

namespace xprof {

struct PageTrack {
  std::string name;
  std::string process;  // Or the rank.
  bool is_device = false;
};

struct PageTally {
  static constexpr uint32_t kFoldedFunction = UINT32_MAX;
  static constexpr size_t kMostSums = 250000;
  static constexpr size_t kMostNodes = 250000;
  static constexpr size_t kMostTracks = 128;
  struct Node {
    uint32_t parent;
    uint32_t function;
  };
  using Sum = std::array<uint64_t, 5>;  // A node or a place, a track, a bin, a metric, and the weight.

  std::vector<PageTrack> tracks;
  uint64_t bin_ns = 0;
  uint64_t bin_count = 0;
  std::vector<Node> nodes;  // Node 0 is the root.
  std::vector<Sum> by_node;
  std::vector<std::array<uint32_t, 2>> places;  // The frame that was sampled, and the one whose line pays.
  std::vector<Sum> by_place;
  std::vector<std::string> folded;  // What was given up, for the reader.
};

PageTally TallyForPage(const Profile& profile, const Query& query);

}  // namespace xprof
