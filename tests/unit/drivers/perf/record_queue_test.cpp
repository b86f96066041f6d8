#include "drivers/perf/record_queue.h"

#include <gmock/gmock.h>

#include "tests/unit/drivers/ring_records.h"

namespace xprof {
namespace {

class RecordQueueTest : public testing::Test {
 protected:
  static constexpr TaskId kTask{20, 21};
  static constexpr size_t kCopyBytes = 16 << 10;
  static constexpr size_t kCapacityBytes = 6 * kCopyBytes;

  struct Delivered {
    uint64_t time;
    size_t stack_bytes;
    bool was_cut;
  };

  // The kernel pads every copy to the same size.
  bool AddSample(uint64_t time, uint64_t used_bytes) {
    RingRecord record = MakeRingRecord(perf::kRecordSample, 0, "", kTask, time);
    const uint64_t before_stack[] = {/*nr=*/0, /*abi=*/0, /*size=*/kCopyBytes};
    record.body += BytesOfValue(before_stack) + std::string(kCopyBytes, 's') + BytesOfValue(used_bytes);
    return queue_.Add(record.header, ByteReader(record.body));
  }

  std::vector<Delivered> Deliver() {
    std::vector<Delivered> delivered;
    queue_.Deliver([&](const QueuedRecord& record) {
      const std::string body = record.body.Rest();
      const auto stack_bytes = static_cast<size_t>(std::ranges::count(body, 's'));
      delivered.push_back({record.time, stack_bytes, record.was_cut});
    });
    return delivered;
  }

  std::vector<uint64_t> DeliverTimes() {
    std::vector<uint64_t> times;
    for (const Delivered& record : Deliver()) times.push_back(record.time);
    return times;
  }

  SampleParser parser_{x86_64::kArch, kSampleTypeWithStack};
  RecordQueue queue_{parser_, kCapacityBytes};
};

TEST_F(RecordQueueTest, HoldsBackWhatALaterPassCouldOvertake) {
  AddSample(30, 8);
  queue_.EndPass();
  AddSample(20, 8);
  AddSample(40, 8);
  queue_.EndPass();
  EXPECT_THAT(DeliverTimes(), testing::ElementsAre(20, 30));
  queue_.Close();
  EXPECT_THAT(DeliverTimes(), testing::ElementsAre(40));
  EXPECT_FALSE(queue_.Deliver([](const QueuedRecord&) {}));
}

TEST_F(RecordQueueTest, KeepsOnlyTheUsedPartOfAStackCopy) {
  for (uint64_t time = 1; time <= 50; ++time) ASSERT_TRUE(AddSample(time, 200));
  queue_.Close();
  const Delivered last = Deliver().back();
  EXPECT_EQ(last.stack_bytes, 200U);
  EXPECT_FALSE(last.was_cut);
}

TEST_F(RecordQueueTest, CutsStacksOnceItIsTwoThirdsFull) {
  for (uint64_t time = 1; time <= 5; ++time) ASSERT_TRUE(AddSample(time, kCopyBytes));
  ASSERT_TRUE(AddSample(6, 500));
  queue_.Close();
  const std::vector<Delivered> delivered = Deliver();
  ASSERT_EQ(delivered.size(), 6U);
  EXPECT_EQ(delivered[3].stack_bytes, kCopyBytes);
  EXPECT_FALSE(delivered[3].was_cut);
  EXPECT_EQ(delivered[4].stack_bytes, 1024U);
  EXPECT_TRUE(delivered[4].was_cut);
  EXPECT_FALSE(delivered[5].was_cut);  // It was short anyway.
}

TEST_F(RecordQueueTest, DropsSamplesAtItsCapacityAndCountsEachOnce) {
  uint64_t kept = 0;
  for (uint64_t time = 1; time <= 100; ++time) kept += AddSample(time, kCopyBytes) ? 1 : 0;
  // Four are whole. The last third takes fewer than 32 of over 1 KiB each.
  EXPECT_GT(kept, 4U + 24);
  EXPECT_LT(kept, 4U + 32);
  EXPECT_EQ(queue_.TakeDropCount(), 100 - kept);
  EXPECT_EQ(queue_.TakeDropCount(), 0U);
  EXPECT_EQ(queue_.TakeTaskDropCount(), 0U);
}

TEST_F(RecordQueueTest, DeliveringMakesRoomForWholeStacksAgain) {
  uint64_t time = 1;
  while (time < 100 && AddSample(time, kCopyBytes)) ++time;
  queue_.EndPass();
  queue_.EndPass();
  Deliver();
  ASSERT_TRUE(AddSample(time, kCopyBytes));
  queue_.Close();
  EXPECT_EQ(Deliver().at(0).stack_bytes, kCopyBytes);
}

TEST_F(RecordQueueTest, ARecordOutlivesTheReuseOfOtherBlocks) {
  AddSample(1000, 300);
  queue_.EndPass();
  queue_.EndPass();
  EXPECT_EQ(Deliver().at(0).stack_bytes, 300U);
  for (uint64_t round = 1; round <= 100; ++round) {
    AddSample(1000 + round, kCopyBytes - round);
    queue_.EndPass();
    if (round > 1) {
      ASSERT_EQ(Deliver().at(0).stack_bytes, kCopyBytes - (round - 1));
    }
  }
}

}  // namespace
}  // namespace xprof
