// Finds the children in a tree whose nodes are numbered as they are made.
//
// New nodes come in runs, each the child of the one before. Only the first of a run needs the map, which
// spares most cache misses.
#pragma once

#include "target/base/flat_map.h"

namespace xprof {

class TreeIndex {
 public:
  // The child of `parent` with this key. If that is `next_id`, the caller must now make the node.
  // `pair_of` gives an existing node's PairKey of parent and key.
  template <typename PairOf>
  uint32_t Child(uint32_t parent, uint32_t key, uint32_t next_id, PairOf pair_of) {
    if (parent + 1 == next_id || pair_of(parent + 1) == PairKey(parent, key)) return parent + 1;
    const auto entry = run_starts_.Insert(PairKey(parent, key));
    return entry.second ? entry.first = next_id : entry.first;
  }

  void Clear() { run_starts_.Clear(); }

 private:
  FlatMap<uint32_t> run_starts_;
};

}  // namespace xprof
