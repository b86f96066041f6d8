#include "drivers/perf_event/event_attrs.h"

#include <gmock/gmock.h>

#include <cerrno>

#include "drivers/perf_event/event_set.h"

namespace xprof {
namespace {

using testing::HasSubstr;

class EventAttrsTest : public testing::Test {
 protected:
  perf::Attr AttrOf(const MetricRecord& metric, EventStart start = EventStart::kAtExec) const {
    return EventAttrs(features_, plan_, request_).ForEvent({.spec = {.metric = metric}}, EventCode(), start);
  }

  static bool Has(const perf::Attr& attr, uint64_t flags) { return (attr.flags & flags) == flags; }

  const MetricRecord clock_ = MakeMetric(MetricRole::kCpuTime, kCpuTimeMetric, /*period=*/1000);
  const MetricRecord misses_ = MakeEventMetric("misses", /*id=*/1, /*period=*/7);
  const RingPlan plan_{.sample_ring_bytes = 1 << 20, .stack_copy_bytes = 8192};
  PerfFeatures features_{.kernel_samples = true, .stack_copies = true};
  SamplingRequest request_;
};

TEST_F(EventAttrsTest, ASampledEventCopiesStacksInsteadOfFollowingFramePointers) {
  const perf::Attr attr = AttrOf(misses_);
  EXPECT_EQ(attr.period, 7U);
  EXPECT_EQ(attr.sample_stack_user, 8192U);
  EXPECT_EQ(attr.wakeup, 256U << 10);
  EXPECT_TRUE(
      Has(attr, perf::kInherit | perf::kDisabled | perf::kEnableOnExec | perf::kExcludeCallchainUser));
  EXPECT_FALSE(Has(attr, perf::kExcludeKernel));
}

TEST_F(EventAttrsTest, ACountedEventAsksForNoStacks) {
  EXPECT_EQ(AttrOf(MakeEventMetric("misses", 1)).sample_type & perf::kSampleCallchain, 0U);
}

TEST_F(EventAttrsTest, TheOldestKernelIsAskedForNothingThatItLacks) {
  features_ = PerfFeatures();
  const EventAttrs attrs(features_, plan_, request_);
  for (const perf::Attr& attr : {AttrOf(clock_), attrs.ForTaskRecords(EventStart::kAtExec)}) {
    EXPECT_LT(attr.flags, 2 * perf::kSampleIdAll);  // The last flag of Linux 2.6.38.
    EXPECT_LT(attr.sample_type, perf::kSampleRegsUser);
    EXPECT_LT(attr.read_format, perf::kReadLost);
    EXPECT_NE(attr.config, perf::kDummy);
  }
  EXPECT_NE(attrs.sample_type() & perf::kSampleCallchain, 0U);
}

TEST_F(EventAttrsTest, AnOrdinaryUserAsksForNothingOfTheKernel) {
  features_.kernel_samples = false;
  EXPECT_TRUE(Has(AttrOf(clock_), perf::kUserCodeOnly | perf::kExcludeCallchainKernel));
}

TEST_F(EventAttrsTest, APausedStartKeepsSamplesOffButNotTaskRecordsOrWaits) {
  request_.starts_paused = true;
  EXPECT_FALSE(Has(AttrOf(clock_), perf::kEnableOnExec));
  EXPECT_TRUE(
      Has(EventAttrs(features_, plan_, request_).ForTaskRecords(EventStart::kAtExec), perf::kEnableOnExec));
  request_.measures_waits = true;
  EXPECT_TRUE(Has(AttrOf(clock_), perf::kEnableOnExec));
  EXPECT_FALSE(Has(AttrOf(clock_, EventStart::kOnRequest), perf::kEnableOnExec));
}

TEST_F(EventAttrsTest, AMemberOfAGroupWaitsOnlyForItsLeader) {
  for (const bool starts_paused : {false, true}) {
    request_.starts_paused = starts_paused;
    EXPECT_EQ(AttrOf(misses_, EventStart::kWithLeader).flags & (perf::kDisabled | perf::kEnableOnExec), 0U);
  }
}

TEST_F(EventAttrsTest, OnlyTheClockBringsSwitchesAndLeavesOutIdleTime) {
  request_.measures_waits = true;
  request_.reach = SamplingRequest::Reach::kSystem;
  EXPECT_TRUE(Has(AttrOf(clock_), perf::kSwitchRecords | perf::kExcludeIdle));
  EXPECT_EQ(AttrOf(misses_).flags & (perf::kSwitchRecords | perf::kExcludeIdle), 0U);
}

TEST(PerfRefusals, TheRemedyFollowsTheCause) {
  EXPECT_THAT(ExplainPerfRefusal(ENOSYS, "").remedy, HasSubstr("CONFIG_PERF_EVENTS"));
  EXPECT_THAT(ExplainPerfRefusal(ENOSYS, "2").what, HasSubstr("seccomp"));
  EXPECT_THAT(ExplainPerfRefusal(EACCES, "2").what, HasSubstr("seccomp"));
  EXPECT_THAT(ExplainPerfRefusal(EACCES, "3").remedy, HasSubstr("perf_event_paranoid=1"));
  EXPECT_THAT(ExplainPerfRefusal(EINVAL, "2").remedy, HasSubstr("2.6.38"));

  using Reach = SamplingRequest::Reach;
  EXPECT_THAT(ExplainEventRefusal(EACCES, Reach::kRunningProcess).remedy, HasSubstr("as its owner"));
  EXPECT_THAT(ExplainEventRefusal(EPERM, Reach::kSystem).remedy, HasSubstr("perf_event_paranoid=0"));
  EXPECT_THAT(ExplainEventRefusal(EMFILE, Reach::kSystem).remedy, HasSubstr("ulimit -Hn"));
  EXPECT_THAT(ExplainEventRefusal(EACCES, Reach::kNewProcess).remedy, HasSubstr("-self-test"));
}

}  // namespace
}  // namespace xprof
