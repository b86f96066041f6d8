// A profile summed down to what a page can hold. Each function's own weight stays exact.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/query/query.h"
#include "host/viewer/tracks.h"

namespace xprof {

// The name of the one node that stands for several light callers.
constexpr const char* kFoldedFramesName = "[Folded frames]";

struct PageTally {
  static constexpr uint32_t kFoldedFunction = UINT32_MAX;

  // Of the call tree. Node 0 is the root.
  struct Node {
    uint32_t parent = 0;
    uint32_t function = 0;  // Or kFoldedFunction.
  };

  // An instruction at which samples were taken.
  struct Place {
    uint32_t sampled_frame = 0;
    uint32_t charged_frame = 0;  // The one whose source line gets the weight.
  };

  // The weight that one node or place has in one metric, on one track and in one bin of time.
  struct Sum {
    uint32_t item = 0;  // The node or the place.
    uint32_t track = 0;
    uint32_t bin = 0;
    uint32_t metric = 0;
    uint64_t weight = 0;
  };

  std::vector<PageTrack> tracks;
  uint64_t bin_ns = 0;
  uint64_t bin_count = 0;
  std::vector<Node> nodes;
  std::vector<Sum> by_node;
  std::vector<Place> places;
  std::vector<Sum> by_place;
  std::vector<std::string> remarks;  // For the reader, on what was given up.
};

// This keeps a page to some megabytes.
constexpr size_t kMostTallyEntries = 250000;

// Gives up detail until the nodes, and each of the two kinds of sums, are no more than `most_entries`.
PageTally TallyForPage(const Profile& profile, const Query& query, size_t most_entries = kMostTallyEntries);

}  // namespace xprof
