#include "drivers/perf_format/perf_abi.h"

#include <gtest/gtest.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

#include <cstring>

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
      {kExcludeUser, FLAG_OF(exclude_user)},
      {kExcludeIdle, FLAG_OF(exclude_idle)},
      {kPreciseUnit, FLAG_OF(precise_ip)},
      {kExcludeCallchainKernel, FLAG_OF(exclude_callchain_kernel)},
      {kSwitchRecords, FLAG_OF(context_switch)},
      {kSampleIp, PERF_SAMPLE_IP},
      {kSampleTid, PERF_SAMPLE_TID},
      {kSampleTime, PERF_SAMPLE_TIME},
      {kSampleAddr, PERF_SAMPLE_ADDR},
      {kSampleRead, PERF_SAMPLE_READ},
      {kSamplePeriod, PERF_SAMPLE_PERIOD},
      {kSampleStreamId, PERF_SAMPLE_STREAM_ID},
      {kSampleRaw, PERF_SAMPLE_RAW},
      {kSampleBranchStack, PERF_SAMPLE_BRANCH_STACK},
      {kSampleIdentifier, PERF_SAMPLE_IDENTIFIER},
      {kReadEnabled, PERF_FORMAT_TOTAL_TIME_ENABLED},
      {kReadRunning, PERF_FORMAT_TOTAL_TIME_RUNNING},
      {kReadId, PERF_FORMAT_ID},
      {kReadGroup, PERF_FORMAT_GROUP},
      {kReadLost, PERF_FORMAT_LOST},
      {kBranchSampleCallStack, PERF_SAMPLE_BRANCH_CALL_STACK},
      {kBranchSampleHwIndex, PERF_SAMPLE_BRANCH_HW_INDEX},
      {kRecordMmap, PERF_RECORD_MMAP},
      {kRecordComm, PERF_RECORD_COMM},
      {kRecordExit, PERF_RECORD_EXIT},
      {kRecordFork, PERF_RECORD_FORK},
      {kRecordSample, PERF_RECORD_SAMPLE},
      {kRecordLostSamples, PERF_RECORD_LOST_SAMPLES},
      {kRecordSwitch, PERF_RECORD_SWITCH},
      {kMiscModeMask, PERF_RECORD_MISC_CPUMODE_MASK},
      {kMiscKernel, PERF_RECORD_MISC_KERNEL},
      {kMiscMmapData, PERF_RECORD_MISC_MMAP_DATA},
      {kMiscMmapBuildId, PERF_RECORD_MISC_MMAP_BUILD_ID},
      {kMiscSwitchOut, PERF_RECORD_MISC_SWITCH_OUT},
      {kRegsAbi64, PERF_SAMPLE_REGS_ABI_64},
      {kTypeBreakpoint, PERF_TYPE_BREAKPOINT},
      {kBreakpointExecute, HW_BREAKPOINT_X},
      {kPageFaults, PERF_COUNT_SW_PAGE_FAULTS},
      {kContextSwitches, PERF_COUNT_SW_CONTEXT_SWITCHES},
      {kIocEnable, PERF_EVENT_IOC_ENABLE},
      {sizeof(Branch), sizeof(perf_branch_entry)},
      {kRingPositionsOffset + offsetof(RingPositions, data_tail), offsetof(perf_event_mmap_page, data_tail)},
      {sizeof(Attr), PERF_ATTR_SIZE_VER3},
  };
  for (const auto& pair : pairs) EXPECT_EQ(pair.first, pair.second) << "pair " << &pair - pairs;
}

}  // namespace
}  // namespace xprof
