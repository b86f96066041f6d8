// The perf_event ABI (perf_event_open(2)), spelled out because a card's SDK has the headers of Linux 2.6.38.
// A unit test checks it against <linux/perf_event.h>.
#pragma once

#include <cstdint>

namespace xprof {
namespace perf {

enum Type : uint32_t { kTypeHardware = 0, kTypeSoftware = 1, kTypeRaw = 4, kTypeBreakpoint = 5 };
enum HardwareEvent : uint64_t { kCycles = 0 };
enum SoftwareEvent : uint64_t {
  kCpuClock = 0,
  kTaskClock = 1,
  kPageFaults = 2,
  kContextSwitches = 3,
  kDummy = 9
};

enum Flag : uint64_t {
  kDisabled = 1 << 0,
  kInherit = 1 << 1,
  kExcludeUser = 1 << 4,
  kExcludeKernel = 1 << 5,
  kExcludeHypervisor = 1 << 6,
  kExcludeIdle = 1 << 7,
  kMmap = 1 << 8,
  kComm = 1 << 9,
  kEnableOnExec = 1 << 12,
  kTask = 1 << 13,
  kWatermark = 1 << 14,
  kPreciseUnit = 1 << 15,  // Of a two-bit field.
  kSampleIdAll = 1 << 18,
  kExcludeCallchainKernel = 1 << 21,
  kExcludeCallchainUser = 1 << 22,
  kMmap2 = 1 << 23,
  kCommExec = 1 << 24,
  kUseClockId = 1 << 25,
  kSwitchRecords = 1 << 26,
};

enum SampleField : uint64_t {
  kSampleIp = 1 << 0,
  kSampleTid = 1 << 1,
  kSampleTime = 1 << 2,
  kSampleCallchain = 1 << 5,
  kSampleId = 1 << 6,
  kSampleCpu = 1 << 7,
  kSampleRegsUser = 1 << 12,
  kSampleStackUser = 1 << 13,
};

enum ReadField : uint64_t {
  kReadEnabled = 1 << 0,
  kReadRunning = 1 << 1,
  kReadId = 1 << 2,
  kReadLost = 1 << 4
};

enum RecordType : uint32_t {
  kRecordMmap = 1,
  kRecordLost = 2,
  kRecordComm = 3,
  kRecordExit = 4,
  kRecordThrottle = 5,
  kRecordFork = 7,
  kRecordSample = 9,
  kRecordMmap2 = 10,
  kRecordSwitch = 14,
};

constexpr uint32_t kBreakpointExecute = 4;

constexpr uint16_t kMiscModeMask = 7;
constexpr uint16_t kMiscKernel = 1;
constexpr uint16_t kMiscCommExec = 1 << 13;
constexpr uint16_t kMiscSwitchOut = 1 << 13;
constexpr uint16_t kMiscPreempted = 1 << 14;

constexpr uint64_t kContextKernel = static_cast<uint64_t>(-128);
constexpr uint64_t kContextUser = static_cast<uint64_t>(-512);
constexpr uint64_t kContextMax = static_cast<uint64_t>(-4095);
constexpr uint64_t kRegsAbi32 = 1;
constexpr uint64_t kRegsAbi64 = 2;

constexpr unsigned long kIocEnable = 0x2400;
constexpr unsigned long kIocDisable = 0x2401;
constexpr unsigned long kIocRefresh = 0x2402;
constexpr unsigned long kIocSetOutput = 0x2405;

// Where a ring's first page keeps its head, with the tail after it.
constexpr unsigned kRingHeadOffset = 1024;

// An older kernel accepts a longer struct than its own as long as the excess is zero.
struct Attr {
  uint32_t type = 0;
  uint32_t size = sizeof(Attr);
  uint64_t config = 0;
  uint64_t period = 0;
  uint64_t sample_type = 0;
  uint64_t read_format = 0;
  uint64_t flags = 0;
  uint32_t wakeup = 0;
  uint32_t breakpoint_type = 0;
  uint64_t config1 = 0;
  uint64_t config2 = 0;
  uint64_t branch_sample_type = 0;
  uint64_t sample_regs_user = 0;
  uint32_t sample_stack_user = 0;
  int32_t clock_id = 0;
};

struct RecordHeader {
  uint32_t type;
  uint16_t misc;
  uint16_t size;
};

struct LostRecord {
  uint64_t event_id;
  uint64_t lost;
};

}  // namespace perf
}  // namespace xprof
