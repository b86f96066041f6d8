// Finds the children in a tree whose nodes are numbered as they are made, such as a tree of stacks.
#pragma once

#include <cstdint>

#include "target/base/flat_map.h"

namespace xprof {

// New nodes come in runs, each the child of the one before, as the new frames of a stack do. So a child is
// mostly the node right after its parent, and only the first node of a run needs an entry in the map. That
// spares most cache misses. The caller keeps the nodes themselves. It is not thread-safe.
class TreeIndex {
 public:
  // The child of `parent` with this key. If that is `next_id`, the caller must now make the node.
  // `pair_of` gives an existing node's PairKey of parent and key.
  template <typename PairOf>
  uint32_t Child(uint32_t parent, uint32_t key, uint32_t next_id, PairOf pair_of) {
    const uint32_t after_parent = parent + 1;
    if (after_parent == next_id) return next_id;  // The parent is the newest node, so its run goes on.
    if (pair_of(after_parent) == PairKey(parent, key)) return after_parent;

    const auto entry = run_starts_.Insert(PairKey(parent, key));
    const bool is_new = entry.second;
    if (is_new) entry.first = next_id;
    return entry.first;
  }

  void Clear() { run_starts_.Clear(); }

 private:
  FlatMap<uint32_t> run_starts_;
};

}  // namespace xprof
