#include "drivers/waits/waits.h"

#include <gmock/gmock.h>

#include "drivers/perf/record_queue.h"
#include "drivers/waits/preemption_probe.h"
#include "target/base/posix.h"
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

  SampleParser parser_{x86_64::kArch, kCommonSampleFields};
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

class WaitStacks : public testing::Test {
 protected:
  void Switch(const RingRecord& record) {
    waits_.OnSwitch(record.header, ByteReader(record.body),
                    RecordTime(record.header, ByteReader(record.body)));
  }

  void SampleStack(uint64_t pc) {
    const RingRecord record = SampleWithStack(kSleeper, 0, 0, pc, 64);
    waits_.OnStack(record.header, parser_.Trim(ByteReader(record.body), SIZE_MAX).body, kSleeper.tid);
  }

  SampleParser parser_{x86_64::kArch, kSampleTypeWithStack};
  RecordingSink sink_;
  Waits waits_{parser_, sink_};
};

TEST_F(WaitStacks, AStackServesOnlyTheWaitThatItBegins) {
  SampleStack(0x500);
  for (const uint64_t start : {100, 300}) {
    Switch(SwitchOut(kSleeper, start));
    Switch(SwitchIn(kSleeper, start + 100));
  }
  EXPECT_THAT(sink_.wait_pcs, ElementsAre(0x500, 0));
  EXPECT_EQ(sink_.waits.at(0).stand_in, nullptr);
  EXPECT_STREQ(sink_.waits.at(1).stand_in, kMissedWaitName);
}

TEST_F(WaitStacks, AStackFromDuringALossServesNoWait) {
  waits_.OnLossBegin(100);
  SampleStack(0x500);
  Switch(SwitchOut(kSleeper, 200));
  waits_.OnLossEnd(300);
  Switch(SwitchIn(kSleeper, 400));
  EXPECT_THAT(sink_.spans, ElementsAre(Pair(300, 400)));
  EXPECT_THAT(sink_.wait_pcs, ElementsAre(0));
}

TEST_F(WaitStacks, PreemptionAndWaitingCountForTheMetricsWithThoseRoles) {
  Switch(SwitchOut(kSleeper, 100, perf::kMiscPreempted));
  Switch(SwitchIn(kSleeper, 200));
  Switch(SwitchOut(kSleeper, 300));
  Switch(SwitchIn(kSleeper, 400));

  std::map<uint32_t, MetricRole> roles;
  for (const MetricRecord& metric : waits_.Metrics()) roles[metric.id] = metric.role;
  EXPECT_EQ(roles.size(), 3U);
  EXPECT_EQ(roles[sink_.waits.at(0).metric], MetricRole::kPreemptionTime);
  EXPECT_STREQ(sink_.waits.at(0).stand_in, "[Preempted]");
  EXPECT_EQ(roles[sink_.waits.at(1).metric], MetricRole::kWaitTime);
}

TEST_F(WaitStacks, ANewThreadDoesNotEndTheWaitOfAnOldOneWithItsId) {
  Switch(SwitchOut(kSleeper, 100));
  waits_.OnExit(kSleeper.tid);
  Switch(SwitchIn(kSleeper, 200));
  const TaskId exited{UINT32_MAX, UINT32_MAX};
  Switch(SwitchOut(exited, 300));
  Switch(SwitchIn(exited, 400));
  EXPECT_THAT(sink_.spans, IsEmpty());
}

TEST_F(WaitStacks, TheEndOfTheRunEndsTheWaitsOfThreadsThatStillExist) {
  const TaskId self{static_cast<uint32_t>(getpid()), static_cast<uint32_t>(getpid())};
  constexpr TaskId kGone{INT32_MAX, INT32_MAX};
  Switch(SwitchOut(self, 100));
  Switch(SwitchOut(kGone, 200));
  waits_.Finish(900);
  EXPECT_THAT(sink_.spans, ElementsAre(Pair(100, 900)));
}

TEST(PolledStacks, OnlyACopyFromWhollyWithinAWaitIsItsOwn) {
  StackCopies copies;
  copies.Add(1, {.from_ns = 90, .until_ns = 110, .bytes = "over the start"});
  copies.Add(1, {.from_ns = 190, .until_ns = 210, .bytes = "over the end"});
  copies.Add(1, {.from_ns = 320, .until_ns = 330, .bytes = "within"});
  StackCopy copy;
  EXPECT_FALSE(copies.Take(1, 100, 200, copy));
  EXPECT_FALSE(copies.Take(2, 300, 400, copy));
  ASSERT_TRUE(copies.Take(1, 300, 400, copy));
  EXPECT_EQ(copy.bytes, "within");
  EXPECT_FALSE(copies.Take(1, 0, 400, copy));
}

TEST(PolledStacks, ProcGivesTheStackPointerAndThePcOfABlockedThreadOnly) {
  Registers registers;
  EXPECT_FALSE(ParseBlockedRegisters("running\n", aarch64::kArch, registers));
  ASSERT_TRUE(
      ParseBlockedRegisters("98 0x1 0x2 0x3 0x4 0x5 0x6 0xffff0 0x4010\n", aarch64::kArch, registers));
  EXPECT_EQ(registers.values[31], 0xffff0U);
  EXPECT_EQ(registers.pc, 0x4010U);
}

TEST(PolledStacks, InASystemCallTheStackPointerOfStatWinsIfThereIsOne) {
  const auto sp_of = [](const std::string& system_call, const std::string& sp_in_stat) {
    constexpr size_t kStatFields = 53;
    std::vector<std::string> stat(kStatFields, "1");
    stat[29] = sp_in_stat;
    Registers registers;
    EXPECT_TRUE(ParseBlockedRegisters(system_call, x86_64::kArch, registers));
    MendStackPointer(system_call, stat, x86_64::kArch, registers);
    return registers.values[x86_64::kArch.roles.sp];
  };
  EXPECT_EQ(sp_of("7 0x0 0x0 0x1e 0x0 0x0 0x0 0x2000 0x4010\n", "4096"), 0x1000U);
  EXPECT_EQ(sp_of("7 0x0 0x0 0x1e 0x0 0x0 0x0 0x2000 0x4010\n", "0"), 0x2000U);
  EXPECT_EQ(sp_of("-1 0x2000 0x4010\n", "4096"), 0x2000U);
}

TEST(PreemptionProbe, DoesNotAccuseACurrentKernel) { EXPECT_TRUE(KernelMarksPreemption()); }

}  // namespace
}  // namespace xprof
