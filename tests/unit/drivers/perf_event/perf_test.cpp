#include <gtest/gtest.h>
#include <linux/perf_event.h>

#include <cstring>

#include "drivers/perf_event/ring_plan.h"
#include "drivers/perf_format/perf_abi.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

template <typename Set>
uint64_t FlagOf(Set set) {
  perf_event_attr attr{};
  set(attr);
  uint64_t flags = 0;
  std::memcpy(&flags, reinterpret_cast<char*>(&attr) + offsetof(perf::Attr, flags), sizeof flags);
  return flags;
}
#define FLAG_OF(field) FlagOf([](perf_event_attr& attr) { attr.field = 1; })

TEST(PerfAbi, MatchesTheKernelHeader) {
  using namespace perf;
  const std::pair<uint64_t, uint64_t> pairs[] = {
      {kDisabled, FLAG_OF(disabled)},
      {kInherit, FLAG_OF(inherit)},
      {kExcludeKernel, FLAG_OF(exclude_kernel)},
      {kExcludeHypervisor, FLAG_OF(exclude_hv)},
      {kMmap, FLAG_OF(mmap)},
      {kComm, FLAG_OF(comm)},
      {kEnableOnExec, FLAG_OF(enable_on_exec)},
      {kTask, FLAG_OF(task)},
      {kWatermark, FLAG_OF(watermark)},
      {kSampleIdAll, FLAG_OF(sample_id_all)},
      {kExcludeCallchainUser, FLAG_OF(exclude_callchain_user)},
      {kMmap2, FLAG_OF(mmap2)},
      {kCommExec, FLAG_OF(comm_exec)},
      {kUseClockId, FLAG_OF(use_clockid)},
      {kSampleCallchain, PERF_SAMPLE_CALLCHAIN},
      {kSampleId, PERF_SAMPLE_ID},
      {kSampleCpu, PERF_SAMPLE_CPU},
      {kSampleRegsUser, PERF_SAMPLE_REGS_USER},
      {kSampleStackUser, PERF_SAMPLE_STACK_USER},
      {kRecordThrottle, PERF_RECORD_THROTTLE},
      {kRecordLost, PERF_RECORD_LOST},
      {kRecordMmap2, PERF_RECORD_MMAP2},
      {kMiscCommExec, PERF_RECORD_MISC_COMM_EXEC},
      {kContextKernel, PERF_CONTEXT_KERNEL},
      {kContextUser, PERF_CONTEXT_USER},
      {kContextMax, PERF_CONTEXT_MAX},
      {kDummy, PERF_COUNT_SW_DUMMY},
      {kIocSetOutput, PERF_EVENT_IOC_SET_OUTPUT},
      {kIocRefresh, PERF_EVENT_IOC_REFRESH},
      {kTaskClock, PERF_COUNT_SW_TASK_CLOCK},
      {kRegsAbi32, PERF_SAMPLE_REGS_ABI_32},
      {kMiscPreempted, PERF_RECORD_MISC_SWITCH_OUT_PREEMPT},
      {kIocDisable, PERF_EVENT_IOC_DISABLE},
      {kRingPositionsOffset, offsetof(perf_event_mmap_page, data_head)},
      {offsetof(Attr, config2), offsetof(perf_event_attr, config2)},
      {offsetof(Attr, clock_id), offsetof(perf_event_attr, clockid)},
      {sizeof(Attr), PERF_ATTR_SIZE_VER3},
  };
  for (const auto& pair : pairs) EXPECT_EQ(pair.first, pair.second) << "pair " << &pair - pairs;
}

// What an ordinary user has by default: 516 KiB a CPU, 64 KiB of locked memory, and 1024 descriptors.
MachineLimits DefaultLimits(size_t cpus, size_t page_bytes) {
  return {cpus, page_bytes, cpus * (516 << 10) + (64 << 10), 1024, 100000};
}

TEST(RingPlan, TheRingsAreReadSoonAfterAThreadStartsAndSeldomLater) {
  EXPECT_EQ(DrainGapNs(0), 8 * kMillisecond);
  EXPECT_EQ(DrainGapNs(640 * kMillisecond), 20 * kMillisecond);
  EXPECT_EQ(DrainGapNs(3600 * kSecond), 50 * kMillisecond);
}

TEST(RingPlan, FitsDefaultLimitsUpTo244Cpus) {
  for (const size_t page_bytes : {4096, 16384, 65536}) {
    for (size_t cpus = 1; cpus <= 244; ++cpus) {
      const MachineLimits limits = DefaultLimits(cpus, page_bytes);
      const RingPlan plan = PlanRings(limits, 0);
      EXPECT_LE(LockedBytes(plan, limits), limits.lockable_bytes);
      EXPECT_LE(DescriptorCount(plan, limits) + 200, limits.descriptor_limit);
      EXPECT_GE(plan.sample_ring_bytes / plan.stack_copy_bytes, 16U);
      EXPECT_GE(plan.stack_copy_bytes, 8192U);
    }
  }
}

TEST(RingPlan, SlowsDownOnManyCpusUnlessToldOtherwise) {
  EXPECT_EQ(PlanRings(DefaultLimits(8, 4096), 0).interval_ns, kMillisecond);
  EXPECT_EQ(PlanRings(DefaultLimits(244, 4096), 0).interval_ns, 8 * kMillisecond);
  EXPECT_EQ(PlanRings(DefaultLimits(244, 4096), kMillisecond).interval_ns, kMillisecond);
}

TEST(RingPlan, StaysUnderTheKernelsRateLimit) {
  MachineLimits limits = DefaultLimits(2, 4096);
  limits.max_sample_rate = 750;
  const RingPlan plan = PlanRings(limits, 0);
  EXPECT_LT(kSecond / plan.interval_ns, 750U);
  EXPECT_EQ(plan.fast_interval_ns, 0U);
}

}  // namespace
}  // namespace xprof
