#include "target/inject/abi/trace_ring.h"

#include <gtest/gtest.h>

#include <memory>
#include <thread>

namespace xprof {
namespace {

class TraceRingTest : public testing::Test {
 protected:
  bool WriteWithoutWaiting(uint32_t site) {
    return ring_->Write({site}, [] { return false; });
  }

  const std::unique_ptr<TraceRing> ring_ = std::make_unique<TraceRing>();
  TraceRingReader reader_;
};

TEST_F(TraceRingTest, AFullRingOverwritesNothing) {
  for (uint32_t site = 0; site < TraceRing::kCapacity; ++site) ASSERT_TRUE(WriteWithoutWaiting(site));
  EXPECT_FALSE(WriteWithoutWaiting(1));
  const std::vector<TraceEvent> events = reader_.Take(*ring_);
  ASSERT_EQ(events.size(), uint64_t{TraceRing::kCapacity});
  for (uint32_t site = 0; site < events.size(); ++site) ASSERT_EQ(events[site].site, site);
  EXPECT_TRUE(WriteWithoutWaiting(1));
  EXPECT_EQ(reader_.Take(*ring_).size(), 1u);
}

TEST_F(TraceRingTest, AnInterruptedWriterHoldsUpNobodyAndIsReadLate) {
  const uint64_t slot = ring_->NextSlot();
  ring_->states[slot] = TraceRing::SlotState::kBeingWritten;
  for (uint64_t count = 0; count < 2 * TraceRing::kCapacity; ++count) {
    ASSERT_TRUE(WriteWithoutWaiting(1));
    ASSERT_EQ(reader_.Take(*ring_).size(), 1u);
  }
  ring_->events[slot] = {2};
  ring_->states[slot] = TraceRing::SlotState::kFull;
  const std::vector<TraceEvent> rest = reader_.TakeRest(*ring_);
  ASSERT_EQ(rest.size(), 1u);
  EXPECT_EQ(rest[0].site, 2u);
}

TEST_F(TraceRingTest, EachEventOfManyWritersIsReadOnce) {
  constexpr uint32_t kWriters = 4;
  constexpr uint32_t kEventsEach = 30000;
  const auto wait = [] {
    std::this_thread::yield();
    return true;
  };
  std::vector<std::jthread> writers;
  writers.reserve(kWriters);
  for (uint32_t writer = 0; writer < kWriters; ++writer) {
    writers.emplace_back([&, writer] {
      for (uint32_t index = 0; index < kEventsEach; ++index)
        ring_->Write({writer * kEventsEach + index}, wait);
    });
  }
  std::vector<int> counts(kWriters * kEventsEach);
  for (size_t total = 0; total < counts.size(); wait()) {
    for (const TraceEvent& event : reader_.Take(*ring_)) {
      ++counts.at(event.site);
      ++total;
    }
  }
  EXPECT_EQ(counts, std::vector<int>(counts.size(), 1));
}

TEST_F(TraceRingTest, AScribbledCountEndsTheRead) {
  ring_->written = UINT64_MAX;
  EXPECT_TRUE(reader_.Take(*ring_).empty());
}

}  // namespace
}  // namespace xprof
