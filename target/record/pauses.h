// When sampling was paused. Samples arrive late, so they are judged by their own time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace xprof {

class Pauses {
 public:
  // False if nothing changes.
  bool Set(uint64_t time_ns, bool is_paused) {
    if ((edges_.size() % 2 == 1) == is_paused) return false;
    edges_.push_back(time_ns);
    return true;
  }

  bool Contain(uint64_t time_ns) const { return EdgesUpTo(time_ns) % 2 == 1; }

  uint64_t Overlap(uint64_t from_ns, uint64_t until_ns) const {
    uint64_t sum = 0;
    for (size_t edge = EdgesUpTo(from_ns) / 2 * 2; edge < edges_.size() && edges_[edge] < until_ns;
         edge += 2) {
      sum += std::min(edge + 1 < edges_.size() ? edges_[edge + 1] : until_ns, until_ns) -
             std::max(edges_[edge], from_ns);
    }
    return sum;
  }

 private:
  size_t EdgesUpTo(uint64_t time_ns) const {
    return static_cast<size_t>(std::upper_bound(edges_.begin(), edges_.end(), time_ns) - edges_.begin());
  }

  std::vector<uint64_t> edges_;  // Pause, resume, pause, ...
};

}  // namespace xprof
