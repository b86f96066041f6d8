#include "drivers/deep_stacks/sleep_log.h"

#include <gtest/gtest.h>

#include <cerrno>

#include "tests/unit/drivers/ring_records.h"

namespace xprof {
namespace {

class SleepReaderTest : public testing::Test {
 protected:
  static constexpr uint64_t kPc = 0x4000;
  static constexpr auto kInterrupted = static_cast<uint64_t>(-EINTR);
  static constexpr long kSemtimedop = 192;

  void Switches(uint64_t x0, uint64_t pc, uint16_t misc = 0) {
    const uint64_t words[] = {2, x0, 11, 12, 13, 14, 15, kSemtimedop, pc};
    const std::string sample = BytesOfValue(words);
    reader_.Read({perf::kRecordSample, 0, 0}, ByteReader(sample));
    for (const RingRecord& record : {SwitchOut({}, 0, misc), SwitchIn({}, 0)})
      reader_.Read(record.header, ByteReader(record.body));
  }

  SleepReader reader_{kPc, kInterrupted};
};

TEST_F(SleepReaderTest, FindsTheLastSleepBeforeTheStop) {
  Switches(6, kPc);
  Switches(7, kPc);
  Switches(kInterrupted, kPc);
  EXPECT_EQ(reader_.last_sleep().number, kSemtimedop);
  EXPECT_EQ(reader_.last_sleep().arguments, (std::array<uint64_t, 6>{7, 11, 12, 13, 14, 15}));
}

TEST_F(SleepReaderTest, TrustsNeitherAPreemptionNorAnotherPlace) {
  Switches(0, kPc, perf::kMiscPreempted);
  Switches(7, kPc + 4);
  Switches(kInterrupted, kPc);
  EXPECT_EQ(reader_.last_sleep().number, -1);
}

}  // namespace
}  // namespace xprof
