// Works out the CPU time of the processes that came and went between two looks. No system calls.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace xprof {

// When a parent waits for a child, the kernel adds all the child's CPU time to a sum of the parent's. What
// the looks have shown of the ended processes is taken off that. The rest is of children that no look has
// seen, and of the last moments of the others.
class UnseenChildren {
 public:
  struct Time {
    uint32_t parent = 0;
    uint64_t cpu_ns = 0;
  };

  // The parent's sum has grown by so much.
  void OnWaitedFor(uint32_t parent, uint64_t cpu_ns);
  // A process is gone, and the looks have shown so much of it and its descendants.
  void OnEnd(uint32_t parent, uint64_t seen_ns);
  // It answers for the look before this one. A child may be waited for in the middle of a look, and is then
  // found to be gone only by the next.
  std::vector<Time> EndLook(uint64_t now_ns);
  // After that, with a function that gives a process itself if it lives, and else its nearest ancestor that
  // does. The time of an ended parent's children most likely turns up there.
  void PassOnEnds(const std::function<uint32_t(uint32_t)>& nearest_living);

 private:
  struct Seen {
    uint32_t parent = 0;
    uint64_t cpu_ns = 0;
    uint64_t look_ns = 0;  // Zero during the look that has found the end.
    bool has_lost_parent = false;
  };

  void ForgetOldEnds(uint64_t now_ns);

  std::vector<Time> growth_;  // In this look.
  std::vector<Time> earlier_growth_;
  std::vector<Seen> seen_;    // Not yet found in any parent's sum.
  uint64_t rounding_ns_ = 0;  // Likewise, but too little to have shown in one.
};

}  // namespace xprof
