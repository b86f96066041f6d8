#include "drivers/call_counts/call_tally.h"

#include <gmock/gmock.h>

#include "drivers/call_counts/counted_function.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

constexpr uint32_t kWatchedPid = 7;

// It was watched from 1000 to 2000, with 500 hits.
CallTally TallyWithSamples(int watched_count, int unwatched_count) {
  CallTally tally;
  tally.BeginWatching(1000, kWatchedPid);
  tally.EndWatching(2000, /*hit_count=*/500);
  for (int count = 0; count < watched_count; ++count) tally.AddSample(1500, kWatchedPid, /*weight=*/10);
  for (int count = 0; count < unwatched_count; ++count) tally.AddSample(2500, kWatchedPid, /*weight=*/10);
  return tally;
}

TEST(CallTallies, AFunctionIsWatchedOnlyInItsIntervalsAndInOneProcess) {
  CallTally tally = TallyWithSamples(0, 0);
  tally.BeginWatching(3000, kWatchedPid);
  for (const uint64_t time_ns : {1000, 1999, 3000, 9000})
    EXPECT_TRUE(tally.WasWatchedAt(time_ns, kWatchedPid));
  for (const uint64_t time_ns : {999, 2000, 2999}) EXPECT_FALSE(tally.WasWatchedAt(time_ns, kWatchedPid));
  EXPECT_FALSE(tally.WasWatchedAt(1500, kWatchedPid + 1));
}

TEST(CallTallies, HitsAreScaledByTheShareOfSamplesThatWasWatched) {
  EXPECT_EQ(TallyWithSamples(400, 1200).EstimateCallCount(), 2000U);
}

TEST(CallTallies, AnEstimateTakesFortySamplesAndAnErrorOfFivePercent) {
  EXPECT_FALSE(TallyWithSamples(39, 0).HasSoundEstimate());
  EXPECT_TRUE(TallyWithSamples(40, 0).HasSoundEstimate());
  // With half of the samples watched, the error is 5 % at 200 of them.
  EXPECT_FALSE(TallyWithSamples(199, 199).HasSoundEstimate());
  EXPECT_TRUE(TallyWithSamples(201, 201).HasSoundEstimate());
}

TEST(CallTallies, CallsMustBeTenMicrosecondsAndThreeHitsApartInEachThread) {
  CallTally tally;
  tally.BeginWatching(0, kWatchedPid);
  tally.EndWatching(8 * kMillisecond, /*hit_count=*/1000);
  EXPECT_TRUE(tally.WasCalledTooOften(/*thread_count=*/1, /*hit_cost_ns=*/0));
  EXPECT_FALSE(tally.WasCalledTooOften(/*thread_count=*/2, 5 * kMicrosecond));
  EXPECT_TRUE(tally.WasCalledTooOften(/*thread_count=*/2, 6 * kMicrosecond));
}

// Each has its weight as its offset.
CountedFunctions FunctionsOfWeights(const std::vector<uint64_t>& weights) {
  CountedFunctions functions;
  for (const uint64_t weight : weights) functions[{1, weight}].tally.AddSample(0, kWatchedPid, weight);
  return functions;
}

std::vector<uint64_t> WeightsOfFunctions(const std::vector<CountedFunction*>& functions) {
  std::vector<uint64_t> weights;
  weights.reserve(functions.size());
  for (const CountedFunction* function : functions) weights.push_back(function->tally.weight());
  return weights;
}

TEST(FunctionChoice, TakesTheEightHottestThatHaveOnePercent) {
  CountedFunctions functions = FunctionsOfWeights({1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
  EXPECT_THAT(WeightsOfFunctions(HottestFunctions(functions, 100)),
              testing::ElementsAre(10, 9, 8, 7, 6, 5, 4, 3));
  EXPECT_THAT(WeightsOfFunctions(HottestFunctions(functions, 900)), testing::ElementsAre(10, 9));
}

TEST(FunctionChoice, TheBreakpointsGoToThoseThatWereWatchedLeast) {
  CountedFunctions functions = FunctionsOfWeights({1, 2, 3, 4, 5, 6, 7});
  functions[{1, 7}].tally.BeginWatching(0, kWatchedPid);
  functions[{1, 5}].is_given_up = true;
  EXPECT_THAT(WeightsOfFunctions(ChooseFunctionsToWatch(functions, 100)), testing::ElementsAre(6, 4, 3, 2));
}

}  // namespace
}  // namespace xprof
