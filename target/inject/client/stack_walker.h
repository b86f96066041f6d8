// Takes the stack of the thread that makes a traced call.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "target/base/flat_map.h"
#include "target/format/code.h"
#include "target/unwind/compact_rule.h"

namespace xprof {
namespace tracer {

struct HostStack {
  std::vector<uint64_t> return_addresses;  // Innermost first, without the tracer's own.
  StackEnd end = StackEnd::kNotCollected;
  uint64_t libraries_version = 0;
};

// It keeps the compact rule of each return address, as the agent's unwinder does, so a frame that it has seen
// before costs one look-up. A stack with an unusual frame, such as a signal handler's, is left to libgcc,
// which is many times slower. An object belongs to one thread.
class StackWalker {
 public:
  // Replaces what `stack` holds. Once the caches are warm, it allocates nothing.
  void Walk(HostStack& stack);

  // How many walks were left to libgcc.
  uint64_t slow_walk_count() const { return slow_walk_count_; }

 private:
  bool WalkByCompactRules(std::vector<uint64_t>& return_addresses);
  CompactRule CachedRuleAt(uint64_t return_address);

  struct WalkedFrame {
    uint64_t return_address = 0;
    CompactRule rule;
  };
  static constexpr size_t kRecentDepth = 64;

  FlatMap<CompactRule> rules_;  // By return address.
  // By depth. A loop makes the same call again and again, and finds its rules here without waiting for a
  // hash.
  std::array<WalkedFrame, kRecentDepth> recent_frames_{};
  uint64_t libraries_version_ = 0;
  uint64_t slow_walk_count_ = 0;
};

}  // namespace tracer
}  // namespace xprof
