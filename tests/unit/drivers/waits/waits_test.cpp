#include "drivers/waits/waits.h"

#include <gmock/gmock.h>

#include "drivers/perf/record_queue.h"
#include "drivers/waits/preemption_probe.h"
#include "tests/unit/drivers/recording_sink.h"
#include "tests/unit/drivers/ring_records.h"

namespace xprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

constexpr TaskId kSleeper{10, 10};
constexpr TaskId kBusybody{10, 11};

// Rings, the queue and the waits, joined as the driver joins them.
class QueuedWaits : public testing::Test {
 protected:
  static constexpr size_t kCapacityBytes = 64 << 10;

  bool Add(const RingRecord& record) { return queue_.Add(record.header, ByteReader(record.body)); }

  void DeliverReady() {
    queue_.EndPass();
    queue_.EndPass();
    queue_.Deliver([this](const QueuedRecord& record) {
      ++delivered_;
      if (record.header.type == perf::kRecordSwitch) waits_.OnSwitch(record.header, record.body, record.time);
      if (record.header.type == kRecordSwitchLossBegins) waits_.OnLossBegin(record.time);
      if (record.header.type == kRecordSwitchLossEnds) waits_.OnLossEnd(record.time);
    });
  }

  void Switch(uint64_t count) {
    for (uint64_t turn = 1; turn <= count; ++turn) {
      const RingRecord record = SwitchOut(kSleeper, turn);
      waits_.OnSwitch(record.header, ByteReader(record.body), turn);
    }
  }

  SampleParser parser_{Architecture::kX86_64, kCommonSampleFields};
  RecordQueue queue_{parser_, kCapacityBytes};
  RecordingSink sink_;
  Waits waits_{parser_, sink_};
  size_t delivered_ = 0;
};

TEST_F(QueuedWaits, AWaitLastsFromOneSwitchToTheNextOnAnyCpu) {
  Add(SwitchIn(kSleeper, 300));
  Add(SwitchOut(kSleeper, 100));
  DeliverReady();
  EXPECT_THAT(sink_.spans, ElementsAre(Pair(100, 300)));
}

TEST_F(QueuedWaits, TimeInWhichRecordsWereLostIsNoWait) {
  Add(SwitchOut(kSleeper, 100));
  queue_.AddSwitchLoss(200, 900);  // It ran for most of that.
  Add(SwitchIn(kSleeper, 1000));
  DeliverReady();
  EXPECT_THAT(sink_.spans, ElementsAre(Pair(100, 200), Pair(900, 1000)));
}

TEST_F(QueuedWaits, AThreadThatRanAfterALossHasNotWaitedSince) {
  Add(SwitchOut(kSleeper, 100));
  queue_.AddSwitchLoss(200, 300);
  DeliverReady();
  queue_.AddSwitchLoss(400, 500);
  Add(SwitchOut(kSleeper, 600));
  Add(SwitchIn(kSleeper, 700));
  DeliverReady();
  EXPECT_THAT(sink_.spans, ElementsAre(Pair(100, 200), Pair(600, 700)));
}

TEST_F(QueuedWaits, SwitchesOfAnotherCpuDuringALossProveNothing) {
  queue_.AddSwitchLoss(100, 900);
  Add(SwitchOut(kSleeper, 200));
  Add(SwitchIn(kSleeper, 800));
  DeliverReady();
  EXPECT_THAT(sink_.spans, IsEmpty());
}

TEST_F(QueuedWaits, SwitchesThatTheQueueDropsAreALossToo) {
  Add(SwitchOut(kSleeper, 1));
  uint64_t time = 10;
  while (Add(SwitchIn(kBusybody, time))) ++time;
  const uint64_t first_dropped = time;
  ASSERT_FALSE(Add(SwitchIn(kSleeper, 5000)));
  ASSERT_FALSE(Add(SwitchOut(kSleeper, 9000)));
  DeliverReady();
  ASSERT_TRUE(Add(SwitchIn(kSleeper, 9500)));
  DeliverReady();
  EXPECT_THAT(sink_.spans, ElementsAre(Pair(1, first_dropped), Pair(9000, 9500)));
  EXPECT_EQ(queue_.TakeDropCount(), 3U);
}

TEST_F(QueuedWaits, TheQueueIsBoundedForEveryKindOfRecordAndCountsWhatItDrops) {
  constexpr uint64_t kRounds = 10000;
  uint64_t samples_and_switches_kept = 0;
  uint64_t forks_kept = 0;
  for (uint64_t time = 1; time <= kRounds; ++time) {
    samples_and_switches_kept += Add(MakeRingRecord(perf::kRecordSample, 0, "", kSleeper, time)) ? 1 : 0;
    samples_and_switches_kept += Add(SwitchIn(kSleeper, time)) ? 1 : 0;
    forks_kept += Add(LifeRecord(perf::kRecordFork, kBusybody, time)) ? 1 : 0;
    queue_.EndPass();
  }
  DeliverReady();
  EXPECT_LE(delivered_ * sizeof(QueuedRecord), 2 * kCapacityBytes);
  EXPECT_GT(forks_kept, samples_and_switches_kept);
  EXPECT_EQ(queue_.TakeDropCount(), 2 * kRounds - samples_and_switches_kept);
  EXPECT_EQ(queue_.TakeTaskDropCount(), kRounds - forks_kept);
  EXPECT_TRUE(Add(MakeRingRecord(perf::kRecordSample, 0, "", kSleeper, kRounds)));
}

TEST_F(QueuedWaits, AKernelThatCannotTellPreemptionIsNamed) {
  Switch(1);
  waits_.CheckPreemption([] { return true; });
  EXPECT_THAT(sink_.notes, IsEmpty());
  waits_.CheckPreemption([] { return false; });
  ASSERT_EQ(sink_.notes.size(), 1U);
  EXPECT_THAT(sink_.notes[0].text, HasSubstr("cannot tell preemption from waiting"));
}

TEST_F(QueuedWaits, OnePreemptionMakesTheProbeNeedless) {
  Add(SwitchOut(kSleeper, 1, perf::kMiscPreempted));
  DeliverReady();
  waits_.CheckPreemption([] { return false; });
  EXPECT_THAT(sink_.notes, IsEmpty());
}

TEST_F(QueuedWaits, TheCostOfSwitchesIsNamedInProportion) {
  Switch(10000);
  waits_.CheckCost(10 * kSecond, /*has_stack_event=*/true);
  EXPECT_THAT(sink_.notes, IsEmpty());
  waits_.CheckCost(kSecond / 2, /*has_stack_event=*/true);
  waits_.CheckCost(kSecond / 5, /*has_stack_event=*/true);
  ASSERT_EQ(sink_.notes.size(), 2U);
  EXPECT_EQ(sink_.notes[0].severity, Severity::kNote);
  EXPECT_EQ(sink_.notes[1].severity, Severity::kWarning);
}

TEST(PreemptionProbe, DoesNotAccuseACurrentKernel) { EXPECT_TRUE(KernelMarksPreemption()); }

TEST(PerfRing, SaysWhenItWasTooFullForASwitch) {
  ScriptedRing scripted;
  std::vector<uint64_t> times;
  const auto take = [&](const perf::RecordHeader& header, ByteReader body) {
    times.push_back(RecordTime(header, body));
  };
  scripted.Write(SwitchIn(kSleeper, 0));
  EXPECT_FALSE(scripted.ring().Drain(take));
  uint64_t written = 1;
  while (scripted.Write(SwitchIn(kSleeper, written))) ++written;
  EXPECT_TRUE(scripted.ring().Drain(take));
  ASSERT_EQ(times.size(), written);
  EXPECT_EQ(times.back(), written - 1);
}

}  // namespace
}  // namespace xprof
