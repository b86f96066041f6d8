#include "drivers/perf/record_dispatcher.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "tests/unit/drivers/recording_sink.h"
#include "tests/unit/drivers/ring_records.h"

namespace xprof {
namespace {

class RecordDispatch : public testing::Test {
 protected:
  static constexpr TaskId kTask{30, 31};
  static constexpr size_t kCapacityBytes = 96 << 10;
  enum KernelId : uint64_t { kSlowClock = 100, kFastClock, kMisses, kMissesOfAddedThread, kUnknown };

  RecordDispatch() {
    ids_.Add(kSlowClock, {&slow_clock_});
    ids_.Add(kFastClock, {&fast_clock_});
    ids_.Add(kMisses, {&misses_});
  }

  static SampledEvent Clock(uint64_t period, SampledEvent::Phase phase) {
    return {{.metric = MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric, period)}, phase};
  }

  bool Add(const RingRecord& record) { return queue_.Add(record.header, ByteReader(record.body)); }

  bool AddSample(KernelId event, uint64_t time, TaskId task = kTask, uint64_t stack_bytes = 64) {
    return Add(SampleWithStack(task, time, event, /*pc=*/0x500, stack_bytes));
  }

  void AddLoss(uint32_t type, uint64_t count, uint64_t time) {
    Add(MakeRingRecord(type, 0, BytesOfWords({/*id=*/1, count}), kTask, time));
  }

  // Returns how many samples the kernel has reported as lost.
  uint64_t DeliverAll() {
    queue_.Close();
    RecordDispatcher dispatcher({parser_, ids_, fast_phase_, mappings_, sink_}, settings_);
    dispatcher.DeliverUntilClosed(queue_);
    return dispatcher.reported_lost_count();
  }

  std::vector<uint64_t> SampleTimes() const {
    std::vector<uint64_t> times;
    times.reserve(sink_.samples.size());
    for (const StackSample& sample : sink_.samples) times.push_back(sample.time_ns);
    return times;
  }

  const SampledEvent slow_clock_ = Clock(1000, SampledEvent::Phase::kAfterFast);
  const SampledEvent fast_clock_ = Clock(100, SampledEvent::Phase::kFast);
  const SampledEvent misses_{{.metric = MakeEventMetric("misses", /*id=*/5, /*period=*/7)}};
  SampleParser parser_{x86_64::kArch, kSampleTypeWithStack};
  RecordQueue queue_{parser_, kCapacityBytes};
  EventIds ids_;
  FastPhase fast_phase_;
  MappingBacklog mappings_;
  RecordingSink sink_;
  RecordDispatcher::Settings settings_;
};

TEST_F(RecordDispatch, ASampleWeighsItsEventsPeriodAndIsOnTheMonotonicClock) {
  settings_.clock_offset_ns = 1000;
  AddSample(kMisses, 10);
  DeliverAll();
  ASSERT_EQ(sink_.samples.size(), 1U);
  EXPECT_EQ(sink_.samples[0].metric, 5U);
  EXPECT_EQ(sink_.samples[0].weight, 7U);
  EXPECT_EQ(sink_.samples[0].time_ns, 1010U);
}

TEST_F(RecordDispatch, AtEachMomentJustOneClockCounts) {
  Add(ExecRecord(kTask.pid, 10));
  for (const uint64_t time : {9 + kFastPhaseNs, 10 + kFastPhaseNs}) {
    AddSample(kSlowClock, time);
    AddSample(kFastClock, time);
  }
  DeliverAll();
  ASSERT_EQ(sink_.samples.size(), 2U);
  EXPECT_EQ(sink_.samples[0].weight, 100U);
  EXPECT_EQ(sink_.samples[1].weight, 1000U);
}

TEST_F(RecordDispatch, AResumedProcessEndsTheFastPhaseSinceItHasNoFastClock) {
  AddSample(kSlowClock, 10);
  queue_.AddResumed(static_cast<uint32_t>(getpid()), 20);
  AddSample(kSlowClock, 30);
  DeliverAll();
  EXPECT_THAT(SampleTimes(), testing::ElementsAre(30));
  EXPECT_THAT(sink_.task_changes, testing::Contains(testing::StartsWith("all mappings")));
}

TEST_F(RecordDispatch, WhenTheAgentIsBehindStacksAreMarkedAndEveryDroppedSampleIsCounted) {
  constexpr uint64_t kSampleCount = 100;
  for (uint64_t time = 1; time <= kSampleCount; ++time) AddSample(kMisses, time, kTask, 16 << 10);
  DeliverAll();
  EXPECT_GT(sink_.losses[LossKind::kAgentBusy], 0U);
  EXPECT_EQ(sink_.losses[LossKind::kAgentBusy] + sink_.samples.size(), kSampleCount);
  EXPECT_EQ(sink_.samples.front().stack.end_beyond_memory, StackEnd::kCopyExhausted);
  EXPECT_EQ(sink_.samples.back().stack.end_beyond_memory, StackEnd::kCutByPressure);
}

TEST_F(RecordDispatch, AStackThatTheUserLimitedIsCalledCapped) {
  settings_.is_copy_capped = true;
  AddSample(kMisses, 10);
  DeliverAll();
  EXPECT_EQ(sink_.samples.at(0).stack.end_beyond_memory, StackEnd::kCapped);
}

TEST_F(RecordDispatch, EachKindOfLossIsCountedApart) {
  AddLoss(perf::kRecordLost, 3, 10);
  AddLoss(kRecordLostTasks, 5, 20);
  Add(MakeRingRecord(perf::kRecordThrottle, 0, BytesOfWords({30, 1, 1}), kTask, 30));
  AddSample(kUnknown, 40);
  EXPECT_EQ(DeliverAll(), 3U);
  EXPECT_EQ(sink_.losses[LossKind::kRingFull], 3U + 1);
  EXPECT_EQ(sink_.losses[LossKind::kMappings], 5U);
  EXPECT_EQ(sink_.losses[LossKind::kThrottled], 1U);
}

TEST_F(RecordDispatch, AfterLostTaskRecordsTheMappingsOfSampledProcessesAreReadAgain) {
  const auto pid = static_cast<uint32_t>(getpid());
  AddLoss(kRecordLostTasks, 1, 10);
  AddSample(kMisses, 20, {pid, pid});
  AddLoss(kRecordLostTasks, 1, 30);
  DeliverAll();
  EXPECT_THAT(sink_.task_changes, testing::ElementsAre(testing::StartsWith("all mappings")));
}

TEST_F(RecordDispatch, AThreadWithTwoOfEachEventCountsOnce) {
  ids_.Add(kMissesOfAddedThread, {&misses_, /*origin=*/1});
  AddSample(kMissesOfAddedThread, 10);
  AddSample(kMisses, 20);
  AddSample(kMissesOfAddedThread, 30);
  Add(LifeRecord(perf::kRecordExit, kTask, 40));
  AddSample(kMisses, 50);  // Of a new thread with the same id.
  DeliverAll();
  EXPECT_THAT(SampleTimes(), testing::ElementsAre(10, 30, 50));
}

TEST_F(RecordDispatch, AThreadsOwnEventsTakeOverFromInheritedOnes) {
  ids_.Add(kMissesOfAddedThread, {&misses_, /*origin=*/1});
  AddSample(kMisses, 10);
  AddSample(kMissesOfAddedThread, 20);
  AddSample(kMisses, 30);
  DeliverAll();
  EXPECT_THAT(SampleTimes(), testing::ElementsAre(10, 20));
}

TEST_F(RecordDispatch, IdleCpusAreLeftOutOfASystemProfile) {
  settings_.samples_idle_task = true;
  AddSample(kMisses, 10, {0, 0});
  AddSample(kMisses, 20);
  DeliverAll();
  EXPECT_THAT(SampleTimes(), testing::ElementsAre(20));
}

TEST_F(RecordDispatch, A32BitProcessIsReportedOnceAndStillSampled) {
  for (const uint64_t time : {10, 20})
    Add(SampleWithStack(kTask, time, kMisses, 0x500, 64, perf::kRegsAbi32));
  DeliverAll();
  ASSERT_EQ(sink_.gaps.size(), 1U);
  EXPECT_EQ(sink_.gaps[0].cause, GapCause::k32Bit);
  EXPECT_EQ(sink_.samples.size(), 2U);
}

TEST_F(RecordDispatch, AMappingIsInTheBacklogUntilTheSinkHasIt) {
  const std::string fields = BytesOfValue(kTask) + BytesOfWords({0x1000, 0x200, 0}) + BytesOfValue("//anon");
  const RingRecord record = MakeRingRecord(perf::kRecordMmap, 0, fields, kTask, 10);
  Add(record);
  mappings_.OnQueued(record.header, ByteReader(record.body), 10);
  EXPECT_FALSE(mappings_.IsEmpty());
  DeliverAll();
  EXPECT_TRUE(mappings_.IsEmpty());
  EXPECT_THAT(sink_.task_changes, testing::ElementsAre("map 30/31 //anon"));
}

}  // namespace
}  // namespace xprof
