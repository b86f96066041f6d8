#include "target/agent/pause_switch.h"

#include <gmock/gmock.h>

namespace xprof {
namespace {

class CountingDriver final : public Driver {
 public:
  DriverDescription Describe() const override { return {}; }
  std::vector<TotalRecord> Totals() override { return {{kCpuTimeMetric, count, 2 * count, 3 * count}}; }
  void SetPaused(bool is_paused) override { switches.push_back(is_paused); }

  uint64_t count = 0;
  std::vector<bool> switches;
};

class PauseLog final : public PauseSink {
 public:
  void Pause(uint64_t time_ns) override { pauses_ns.push_back(time_ns); }
  void Resume(uint64_t /*time_ns*/) override { ++resumes; }
  uint64_t PausedWeight(uint32_t /*metric*/) override { return dropped_weight; }

  std::vector<uint64_t> pauses_ns;
  int resumes = 0;
  uint64_t dropped_weight = 0;
};

class PauseSwitchTest : public testing::Test {
 protected:
  void CountWhile(bool is_paused, uint64_t count) {
    switch_.Set(is_paused);
    driver_.count += count;
  }

  CountingDriver driver_;
  CountingDriver other_source_;
  PauseLog recorder_;
  PauseSwitch switch_{driver_, {&driver_, &other_source_}, recorder_};
};

TEST_F(PauseSwitchTest, WhatIsCountedDuringPausesIsLeftOut) {
  CountWhile(/*is_paused=*/false, 1);
  CountWhile(/*is_paused=*/true, 20);
  CountWhile(/*is_paused=*/false, 300);
  CountWhile(/*is_paused=*/true, 4000);
  EXPECT_EQ(switch_.Totals()[0].total, 301U);
  CountWhile(/*is_paused=*/false, 50000);
  const TotalRecord total = switch_.Totals()[0];
  EXPECT_EQ(total.total, 50301U);
  EXPECT_EQ(total.enabled_ns, 2 * 50301U);
  EXPECT_EQ(total.running_ns, 3 * 50301U);
}

TEST_F(PauseSwitchTest, EverySourceHearsOfEachChangeOnce) {
  switch_.PauseSince(/*time_ns=*/7);
  for (const bool is_paused : {true, false, false}) switch_.Set(is_paused);
  EXPECT_THAT(other_source_.switches, testing::ElementsAreArray({true, false}));
  EXPECT_THAT(recorder_.pauses_ns, testing::ElementsAre(7));
  EXPECT_EQ(recorder_.resumes, 1);
}

TEST_F(PauseSwitchTest, TheAppCannotResumeACollectionThatIsOver) {
  CountWhile(/*is_paused=*/false, 5);
  switch_.PauseForGood();
  CountWhile(/*is_paused=*/false, 100);
  EXPECT_EQ(switch_.Totals()[0].total, 5U);
  EXPECT_EQ(recorder_.resumes, 0);
}

TEST_F(PauseSwitchTest, ForADriverThatCountsOnlyAtTheEndTheDroppedSamplesTell) {
  CountWhile(/*is_paused=*/true, 0);
  recorder_.dropped_weight = 30;
  CountWhile(/*is_paused=*/false, 100);
  EXPECT_EQ(switch_.Totals()[0].total, 70U);
}

}  // namespace
}  // namespace xprof
