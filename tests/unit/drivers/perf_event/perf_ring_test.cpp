#include "drivers/perf_event/perf_ring.h"

#include <gmock/gmock.h>

#include "tests/unit/drivers/ring_records.h"

namespace xprof {
namespace {

class PerfRingTest : public testing::Test {
 protected:
  static constexpr TaskId kTask{10, 10};

  bool Drain() {
    return scripted_.ring().Drain([this](const perf::RecordHeader& header, ByteReader body) {
      times_.push_back(RecordTime(header, body));
      last_body_ = body.Rest();
    });
  }

  ScriptedRing scripted_;
  std::vector<uint64_t> times_;
  std::string last_body_;
};

TEST_F(PerfRingTest, SaysWhenItWasTooFullForASwitch) {
  scripted_.Write(SwitchIn(kTask, 0));
  EXPECT_FALSE(Drain());
  EXPECT_FALSE(scripted_.ring().WasEverNearlyFull());

  uint64_t written = 1;
  while (scripted_.Write(SwitchIn(kTask, written))) ++written;
  EXPECT_TRUE(Drain());
  EXPECT_TRUE(scripted_.ring().WasEverNearlyFull());
  ASSERT_EQ(times_.size(), written);
  EXPECT_EQ(times_.back(), written - 1);
}

TEST_F(PerfRingTest, ARecordThatWrapsRoundComesWhole) {
  for (uint64_t time = 1; time <= PageBytes() / 8; ++time) {
    const RingRecord record = SwitchIn(kTask, time);
    ASSERT_TRUE(scripted_.Write(record));
    EXPECT_FALSE(scripted_.ring().IsEmpty());
    Drain();
    ASSERT_EQ(last_body_, record.body);
    EXPECT_TRUE(scripted_.ring().IsEmpty());
  }
}

TEST_F(PerfRingTest, ADamagedHeaderCostsWhatIsInTheRingButNoLaterRecord) {
  for (const uint16_t size : {0, 1000}) {
    RingRecord damaged = SwitchIn(kTask, 1);
    damaged.header.size = size;
    scripted_.Write(damaged);
    scripted_.Write(SwitchIn(kTask, 2));
    Drain();
    scripted_.Write(SwitchIn(kTask, 3));
    Drain();
  }
  EXPECT_THAT(times_, testing::ElementsAre(3, 3));
}

}  // namespace
}  // namespace xprof
