// The samples and the breakpoint hits of one function, and the number of calls that follows from them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace xprof {

// There are fewer breakpoints than hot functions, so a function is watched only in some intervals of the run.
// If those hold a third of its samples, it is taken to have had three times the calls that were counted in
// them.
class CallTally {
 public:
  // An interval begins. Only one process is watched in it.
  void BeginWatching(uint64_t time_ns, uint32_t pid);
  void EndWatching(uint64_t time_ns, uint64_t hit_count);
  // Samples lag behind, so this is asked of intervals that have ended, too.
  bool WasWatchedAt(uint64_t time_ns, uint32_t pid) const;
  size_t interval_count() const { return intervals_.size(); }

  // A sample inside the function.
  void AddSample(uint64_t time_ns, uint32_t pid, uint64_t weight);
  uint64_t weight() const { return weight_; }

  // Whether the calls of the last interval came so quickly that the hits, of which each takes `hit_cost_ns`,
  // distort the function's time and slow the app down badly.
  bool WasCalledTooOften(size_t thread_count, uint64_t hit_cost_ns) const;

  uint64_t hit_count() const { return hit_count_; }
  bool HasSoundEstimate() const;
  // Only if it has.
  uint64_t EstimateCallCount() const;

 private:
  struct Interval {
    uint64_t end_ns = UINT64_MAX;
    uint32_t pid = 0;
    uint64_t hit_count = 0;
  };

  std::map<uint64_t, Interval> intervals_;  // By start.
  uint64_t hit_count_ = 0;
  uint64_t weight_ = 0;
  uint64_t watched_weight_ = 0;
  uint64_t watched_sample_count_ = 0;
};

}  // namespace xprof
