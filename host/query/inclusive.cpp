#include "host/query/inclusive.h"

#include <algorithm>
#include <span>

#include "host/model/arithmetic.h"

namespace xprof {
namespace {

// Walks the tree of stacks once. A key gains a stack's total where it first appears on the way down.
class InclusiveWalk {
 public:
  InclusiveWalk(const Profile& profile, const Query& query, const KeysOfFrame& keys_of)
      : profile_(profile),
        keys_of_(keys_of),
        nodes_(profile.stacks.size()),
        key_ranges_(profile.frames.size()) {
    for (const Sample& sample : profile.samples) {
      if (sample.metric != query.metric || !CountsInQuery(profile, query, sample)) continue;
      nodes_[sample.stack].total += sample.weight;
    }
    for (auto stack = static_cast<uint32_t>(nodes_.size() - 1); stack != kRootStack; --stack) {
      if (nodes_[stack].total == 0) continue;
      Node& parent = nodes_[profile.stacks[stack].parent];
      parent.total += nodes_[stack].total;
      nodes_[stack].next_sibling = parent.first_child;
      parent.first_child = stack;
    }
  }

  std::vector<uint64_t> Run() {
    uint32_t stack = nodes_[kRootStack].first_child;
    while (stack != kNoStack) {
      Enter(stack);
      stack = nodes_[stack].first_child != kNoStack ? nodes_[stack].first_child : LeaveToNextSibling(stack);
    }
    return std::move(weights_);
  }

 private:
  static constexpr uint32_t kNoStack = kRootStack;  // The root is nobody's child.
  struct Node {
    uint64_t total = 0;
    uint32_t first_child = kNoStack;
    uint32_t next_sibling = kNoStack;
  };
  struct KeyRange {
    static constexpr uint32_t kNotKnownYet = UINT32_MAX;
    uint32_t start = kNotKnownYet;
    uint32_t count = 0;
  };

  std::span<const uint32_t> KeysOfStack(uint32_t stack) {
    const uint32_t frame = profile_.stacks[stack].frame;
    KeyRange& range = key_ranges_[frame];
    if (range.start == KeyRange::kNotKnownYet) {
      range.start = NextIndex(keys_);
      keys_of_(frame, keys_);
      range.count = NextIndex(keys_) - range.start;
    }
    return std::span(keys_).subspan(range.start, range.count);
  }

  void Enter(uint32_t stack) {
    for (const uint32_t key : KeysOfStack(stack)) {
      if (key >= weights_.size()) {
        weights_.resize(key + 1);
        times_on_path_.resize(key + 1);
      }
      if (times_on_path_[key] == 0) weights_[key] += nodes_[stack].total;
      ++times_on_path_[key];
    }
  }

  // Leaves the stack, and each parent whose last child it thereby leaves.
  uint32_t LeaveToNextSibling(uint32_t stack) {
    for (; stack != kRootStack; stack = profile_.stacks[stack].parent) {
      for (const uint32_t key : KeysOfStack(stack)) --times_on_path_[key];
      if (nodes_[stack].next_sibling != kNoStack) return nodes_[stack].next_sibling;
    }
    return kNoStack;
  }

  const Profile& profile_;
  const KeysOfFrame& keys_of_;
  std::vector<Node> nodes_;           // By stack.
  std::vector<KeyRange> key_ranges_;  // By frame, into the next.
  std::vector<uint32_t> keys_;
  std::vector<uint32_t> times_on_path_;  // By key, like the next.
  std::vector<uint64_t> weights_;
};

}  // namespace

std::vector<uint64_t> InclusiveWeights(const Profile& profile, const Query& query,
                                       const KeysOfFrame& keys_of) {
  return InclusiveWalk(profile, query, keys_of).Run();
}

bool HasInclusiveWeights(const Profile& profile, const Query& query) {
  return profile.metrics[query.metric].kind == MetricKind::kOrdinary;
}

}  // namespace xprof
