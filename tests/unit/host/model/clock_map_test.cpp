#include "host/model/clock_map.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "target/base/posix.h"

namespace xprof {
namespace {

constexpr uint64_t kHostStartNs = 1'700'000'000 * kSecond;
constexpr uint64_t kRunSeconds = 600;

// The card's clock, at a time since the start of the run.
using CardClock = std::function<uint64_t(uint64_t true_ns)>;

CardClock DriftingClock(double rate) {
  return [rate](uint64_t true_ns) {
    return 7 * kSecond + static_cast<uint64_t>(rate * static_cast<double>(true_ns));
  };
}

ClockPairRecord RoundTrip(const CardClock& card, uint64_t asked_ns, uint64_t there_ns, uint64_t back_ns) {
  const uint64_t half_ns = (there_ns + back_ns + 1) / 2;
  return {.time_ns = card(asked_ns + there_ns),
          .unix_ns = kHostStartNs + asked_ns + half_ns,
          .error_ns = half_ns};
}

// The most by which the map is off, at each tenth of a second between the first pair and the last.
uint64_t WorstErrorNs(const ClockMap& map, const CardClock& card) {
  uint64_t worst_ns = 0;
  for (uint64_t true_ns = kSecond; true_ns < (kRunSeconds - 1) * kSecond; true_ns += kSecond / 10) {
    const auto error_ns = static_cast<int64_t>(map.ToUnixNs(card(true_ns)) - (kHostStartNs + true_ns));
    worst_ns = std::max(worst_ns, static_cast<uint64_t>(std::abs(error_ns)));
  }
  return worst_ns;
}

// The way there is quick and steady, and the way back is shared with the samples.
std::vector<ClockPairRecord> PairsOverUnevenLink(const CardClock& card) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  std::vector<ClockPairRecord> pairs;
  pairs.reserve(kRunSeconds);
  for (uint64_t second = 0; second < kRunSeconds; ++second) {
    const uint64_t back_ns = 200 * kMicrosecond + random() % (2 * kMillisecond);
    pairs.push_back(RoundTrip(card, second * kSecond, /*there_ns=*/100 * kMicrosecond, back_ns));
  }
  return pairs;
}

TEST(ClockMap, FollowsADriftingClockWithinItsStatedError) {
  // A crystal's drift either way, which is 60 ms in this run, and an emulator's.
  for (const double rate : {1.0, 1.0001, 0.9999, 0.25, 3.0}) {
    const CardClock card = DriftingClock(rate);
    const ClockMap map(PairsOverUnevenLink(card));
    EXPECT_LE(WorstErrorNs(map, card), map.error_ns()) << rate;
    EXPECT_LE(map.error_ns(), 1150 * kMicrosecond) << "half of the slowest trip";
  }
}

TEST(ClockMap, IgnoresRoundTripsThatWaitedBehindAFile) {
  const CardClock card = DriftingClock(1.00005);
  std::vector<ClockPairRecord> pairs;
  pairs.reserve(kRunSeconds);
  for (uint64_t second = 0; second < kRunSeconds; ++second) {
    const bool is_congested = second % 100 < 5;
    const uint64_t back_ns = is_congested ? 800 * kMillisecond : 100 * kMicrosecond;
    pairs.push_back(RoundTrip(card, second * kSecond, /*there_ns=*/100 * kMicrosecond, back_ns));
  }
  const ClockMap map(pairs);
  EXPECT_LE(WorstErrorNs(map, card), map.error_ns());
  EXPECT_LT(map.error_ns(), 3 * kMillisecond) << "the middle of a slow trip is 400 ms off";
}

TEST(ClockMap, KeepsASlowPairThatShowsAJump) {
  // The card stood still for a minute, as a suspended machine does.
  const ClockMap map({{.time_ns = 1 * kSecond, .unix_ns = 101 * kSecond, .error_ns = kMicrosecond},
                      {.time_ns = 2 * kSecond, .unix_ns = 162 * kSecond, .error_ns = 9 * kMillisecond}});
  EXPECT_EQ(map.ToUnixNs(3 * kSecond), 163 * kSecond);
  EXPECT_EQ(map.error_ns(), 9 * kMillisecond);
}

TEST(ClockMap, RunsAlikeOutsideItsPairs) {
  const ClockMap map({{.time_ns = 1000, .unix_ns = 5000}, {.time_ns = 2000, .unix_ns = 7000}});
  EXPECT_EQ(map.ToUnixNs(900), 4900);
  EXPECT_EQ(map.ToUnixNs(1500), 6000);
  EXPECT_EQ(map.ToUnixNs(2100), 7100);
}

TEST(ClockMap, NeverGoesBackWhateverItsPairsSay) {
  const ClockMap map({{.time_ns = 1000, .unix_ns = 10},
                      {.time_ns = 1000, .unix_ns = 20},
                      {.time_ns = 3000, .unix_ns = 5},
                      {.time_ns = UINT64_MAX - 1, .unix_ns = UINT64_MAX, .error_ns = UINT64_MAX}});
  uint64_t last_ns = 0;
  for (const uint64_t time_ns : {uint64_t{0}, uint64_t{1000}, uint64_t{3000}, UINT64_MAX / 2, UINT64_MAX}) {
    EXPECT_GE(map.ToUnixNs(time_ns), last_ns);
    last_ns = map.ToUnixNs(time_ns);
  }
}

}  // namespace
}  // namespace xprof
