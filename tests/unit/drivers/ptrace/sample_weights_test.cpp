#include "drivers/ptrace/sample_weights.h"

#include <gmock/gmock.h>

namespace xprof {
namespace {

constexpr uint64_t kWeighedInterval = 100;

uint64_t TimerWeightAt(SampleWeights& weights, uint64_t run_ns) {
  return weights.WeighTimerSample(kWeighedInterval, kWeighedInterval, {.run_ns = run_ns});
}

TEST(SampleWeights, ATimerSampleIsChargedNoMoreThanTheThreadHasRun) {
  SampleWeights weights({.run_ns = 5000});
  EXPECT_EQ(TimerWeightAt(weights, 5060), 60U);
}

TEST(SampleWeights, RunTimeThatIsLeftOverGoesToTheNextSample) {
  SampleWeights weights;
  EXPECT_EQ(TimerWeightAt(weights, 130), 100U);
  EXPECT_EQ(TimerWeightAt(weights, 190), 90U);
}

TEST(SampleWeights, ALongTimeInTheKernelIsNotKeptForLater) {
  SampleWeights weights;
  uint64_t total_ns = 0;
  for (uint64_t sample = 0; sample < 20; ++sample) total_ns += TimerWeightAt(weights, 1000000 + sample);
  EXPECT_EQ(total_ns, 8 * kWeighedInterval + 19);
}

TEST(SampleWeights, ADirectSampleGetsAllRunTimeOnlyIfNoneWasInSystemCalls) {
  using enum SampleWeights::Activity;
  SampleWeights weights;
  EXPECT_EQ(weights.WeighDirectSample(100, kOnlyOwnCode, {.run_ns = 250}), 250U);
  EXPECT_EQ(weights.WeighDirectSample(100, kMadeSystemCalls, {.run_ns = 500}), 100U);
  EXPECT_EQ(weights.WeighDirectSample(100, kMadeSystemCalls, {.run_ns = 530}), 30U);
}

TEST(SampleWeights, WithoutRunTimesTheClocksAreTakenAtTheirWord) {
  SampleWeights weights;
  EXPECT_EQ(TimerWeightAt(weights, 0), 100U);
  EXPECT_EQ(weights.WeighDirectSample(70, SampleWeights::Activity::kOnlyOwnCode, {}), 70U);
}

}  // namespace
}  // namespace xprof
