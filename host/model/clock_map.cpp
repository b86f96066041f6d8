#include "host/model/clock_map.h"

#include <algorithm>
#include <iterator>

#include "host/model/arithmetic.h"

namespace xprof {
namespace {

// Two sound clocks drift apart by less than one part in so many. It is also the most that NTP slews one.
constexpr uint64_t kLeastNsPerDriftNs = 2000;

uint64_t DistanceNs(uint64_t first, uint64_t second) {
  return std::max(first, second) - std::min(first, second);
}

// The error with which `known` tells the instant of `pair`, after the drift in between. If the two contradict
// each other, a clock has jumped or is not sound, and `known` tells nothing.
uint64_t ErrorCarriedOver(const ClockPairRecord& known, const ClockPairRecord& pair) {
  const uint64_t on_stream_ns = DistanceNs(known.time_ns, pair.time_ns);
  const uint64_t on_host_ns = DistanceNs(known.unix_ns, pair.unix_ns);
  const uint64_t error_ns = SaturatingAdd(known.error_ns, on_stream_ns / kLeastNsPerDriftNs);
  const bool agree = DistanceNs(on_stream_ns, on_host_ns) <= SaturatingAdd(error_ns, pair.error_ns);
  return agree ? error_ns : UINT64_MAX;
}

struct RatedPair {
  ClockPairRecord pair;
  uint64_t least_error_ns = 0;  // With which this pair, or any other, tells its instant.

  bool IsOutdone() const { return least_error_ns < pair.error_ns; }
};

std::vector<RatedPair> RisingPairs(const std::vector<ClockPairRecord>& pairs) {
  std::vector<RatedPair> rising;
  for (const ClockPairRecord& pair : pairs) {
    const bool rises = rising.empty() || (pair.time_ns > rising.back().pair.time_ns &&
                                          pair.unix_ns > rising.back().pair.unix_ns);
    if (rises) rising.push_back({.pair = pair, .least_error_ns = pair.error_ns});
  }
  return rising;
}

// Rates each pair against the best of those before it in the list.
void RateAgainstEarlier(std::vector<RatedPair>& pairs) {
  const ClockPairRecord* best = nullptr;
  for (RatedPair& rated : pairs) {
    const uint64_t carried_ns = best != nullptr ? ErrorCarriedOver(*best, rated.pair) : UINT64_MAX;
    rated.least_error_ns = std::min(rated.least_error_ns, carried_ns);
    if (!rated.IsOutdone()) best = &rated.pair;
  }
}

}  // namespace

// A slow round trip has mostly waited on one way only, so its middle would bend the map for no reason.
ClockMap::ClockMap(const std::vector<ClockPairRecord>& pairs) {
  std::vector<RatedPair> all = RisingPairs(pairs);
  RateAgainstEarlier(all);
  std::ranges::reverse(all);
  RateAgainstEarlier(all);
  std::ranges::reverse(all);

  for (const RatedPair& rated : all) {
    if (!rated.IsOutdone()) pairs_.push_back(rated.pair);
    error_ns_ = std::max(error_ns_, rated.least_error_ns);
  }
}

uint64_t ClockMap::ToUnixNs(uint64_t stream_time_ns) const {
  const auto next = std::ranges::upper_bound(pairs_, stream_time_ns, {}, &ClockPairRecord::time_ns);
  if (next == pairs_.begin()) return SaturatingSubtract(next->unix_ns, next->time_ns - stream_time_ns);

  const ClockPairRecord& last = *std::prev(next);
  const uint64_t since_last_ns = stream_time_ns - last.time_ns;
  if (next == pairs_.end()) return SaturatingAdd(last.unix_ns, since_last_ns);

  const __uint128_t product = __uint128_t{since_last_ns} * (next->unix_ns - last.unix_ns);
  return last.unix_ns + static_cast<uint64_t>(product / (next->time_ns - last.time_ns));
}

}  // namespace xprof
