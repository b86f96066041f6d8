#include "drivers/call_counts/call_tally.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "target/base/check.h"
#include "target/base/posix.h"

namespace xprof {

void CallTally::BeginWatching(uint64_t time_ns, uint32_t pid) {
  Interval interval;
  interval.pid = pid;
  intervals_[time_ns] = interval;
}

void CallTally::EndWatching(uint64_t time_ns, uint64_t hit_count) {
  XPROF_CHECK(!intervals_.empty());
  Interval& last = intervals_.rbegin()->second;
  last.end_ns = time_ns;
  last.hit_count = hit_count;
  hit_count_ += hit_count;
}

bool CallTally::WasWatchedAt(uint64_t time_ns, uint32_t pid) const {
  const auto next = intervals_.upper_bound(time_ns);
  if (next == intervals_.begin()) return false;

  const Interval& interval = std::prev(next)->second;
  return time_ns < interval.end_ns && pid == interval.pid;
}

void CallTally::AddSample(uint64_t time_ns, uint32_t pid, uint64_t weight) {
  weight_ += weight;
  if (!WasWatchedAt(time_ns, pid)) return;
  watched_weight_ += weight;
  ++watched_sample_count_;
}

bool CallTally::WasCalledTooOften(size_t thread_count, uint64_t hit_cost_ns) const {
  // A hit costs some microseconds, and slows what follows it. A call must be well longer than that.
  constexpr uint64_t kShortestCallNs = 10 * kMicrosecond;
  constexpr uint64_t kShortestCallInHits = 3;

  XPROF_CHECK(!intervals_.empty());
  const uint64_t start_ns = intervals_.rbegin()->first;
  const Interval& last = intervals_.rbegin()->second;
  const uint64_t shortest_call_ns = std::max(kShortestCallNs, kShortestCallInHits * hit_cost_ns);
  return last.hit_count * shortest_call_ns > (last.end_ns - start_ns) * thread_count;
}

// The count is divided by a share of the samples, whose relative standard error is the binomial one.
bool CallTally::HasSoundEstimate() const {
  constexpr uint64_t kFewestSamples = 40;  // With fewer, that error cannot be trusted itself.
  constexpr double kLargestError = 0.05;
  if (watched_sample_count_ < kFewestSamples) return false;

  const double watched_share = static_cast<double>(watched_weight_) / static_cast<double>(weight_);
  const double error = std::sqrt((1 - watched_share) / static_cast<double>(watched_sample_count_));
  return error <= kLargestError;
}

uint64_t CallTally::EstimateCallCount() const {
  const double scale = static_cast<double>(weight_) / static_cast<double>(watched_weight_);
  return static_cast<uint64_t>(static_cast<double>(hit_count_) * scale);
}

}  // namespace xprof
