// The perf_event ABI of perf_event_open(2), spelled out because a card's SDK has the headers of Linux 2.6.38.
// A unit test checks it against <linux/perf_event.h>, whose names the constants and the fields follow.
#pragma once

#include <cstddef>
#include <cstdint>

namespace xprof {
namespace perf {

enum Type : uint32_t {
  kTypeHardware = 0,
  kTypeSoftware = 1,
  kTypeHardwareCache = 3,
  kTypeRaw = 4,
  kTypeBreakpoint = 5
};
enum HardwareEvent : uint64_t { kCycles = 0 };
enum SoftwareEvent : uint64_t {
  kCpuClock = 0,
  kTaskClock = 1,
  kPageFaults = 2,
  kContextSwitches = 3,
  kDummy = 9
};

// The bit fields of perf_event_attr.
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
  kPreciseUnit = 1 << 15,  // The lower bit of precise_ip.
  kSampleIdAll = 1 << 18,
  kExcludeCallchainKernel = 1 << 21,
  kExcludeCallchainUser = 1 << 22,
  kMmap2 = 1 << 23,
  kCommExec = 1 << 24,
  kUseClockId = 1 << 25,
  kSwitchRecords = 1 << 26,  // context_switch
};
constexpr uint64_t kPreciseMask = 3 * kPreciseUnit;
// An event with these flags sees only user code, which every user may ask for.
constexpr uint64_t kUserCodeOnly = kExcludeKernel | kExcludeHypervisor;

// The bits of sample_type.
enum SampleField : uint64_t {
  kSampleIp = 1 << 0,
  kSampleTid = 1 << 1,
  kSampleTime = 1 << 2,
  kSampleAddr = 1 << 3,
  kSampleRead = 1 << 4,
  kSampleCallchain = 1 << 5,
  kSampleId = 1 << 6,
  kSampleCpu = 1 << 7,
  kSamplePeriod = 1 << 8,
  kSampleStreamId = 1 << 9,
  kSampleRaw = 1 << 10,
  kSampleBranchStack = 1 << 11,
  kSampleRegsUser = 1 << 12,
  kSampleStackUser = 1 << 13,
  kSampleIdentifier = 1 << 16,
};

// The bits of read_format.
enum ReadField : uint64_t {
  kReadEnabled = 1 << 0,
  kReadRunning = 1 << 1,
  kReadId = 1 << 2,
  kReadGroup = 1 << 3,
  kReadLost = 1 << 4
};

// The bits of branch_sample_type.
enum BranchField : uint64_t {
  kBranchSampleCallStack = 1 << 11,
  kBranchSampleHwIndex = 1 << 17,
  kBranchSampleCounters = 1 << 19,  // Linux 6.8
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
  kRecordLostSamples = 13,
  kRecordSwitch = 14,
};

constexpr uint32_t kBreakpointExecute = 4;

// The bits of a record's `misc`. What the upper ones mean depends on the type of the record.
constexpr uint16_t kMiscModeMask = 7;
constexpr uint16_t kMiscKernel = 1;
constexpr uint16_t kMiscCommExec = 1 << 13;
constexpr uint16_t kMiscMmapData = 1 << 13;
constexpr uint16_t kMiscMmapBuildId = 1 << 14;
constexpr uint16_t kMiscSwitchOut = 1 << 13;
constexpr uint16_t kMiscPreempted = 1 << 14;

// Markers in a callchain, which say whose addresses follow. Every value from kContextMax up is one.
constexpr uint64_t kContextKernel = static_cast<uint64_t>(-128);
constexpr uint64_t kContextUser = static_cast<uint64_t>(-512);
constexpr uint64_t kContextMax = static_cast<uint64_t>(-4095);

constexpr uint64_t kRegsAbiNone = 0;  // The task has no user state.
constexpr uint64_t kRegsAbi32 = 1;
constexpr uint64_t kRegsAbi64 = 2;

constexpr unsigned long kIocEnable = 0x2400;
constexpr unsigned long kIocDisable = 0x2401;
constexpr unsigned long kIocRefresh = 0x2402;
constexpr unsigned long kIocSetOutput = 0x2405;

// perf_event_attr. An older kernel accepts a longer struct than its own as long as the excess is zero.
struct Attr {
  uint32_t type = 0;
  uint32_t size = sizeof(Attr);
  uint64_t config = 0;
  uint64_t period = 0;
  uint64_t sample_type = 0;
  uint64_t read_format = 0;
  uint64_t flags = 0;
  uint32_t wakeup = 0;  // In bytes with kWatermark, and else in samples.
  uint32_t breakpoint_type = 0;
  uint64_t config1 = 0;  // Or a breakpoint's address.
  uint64_t config2 = 0;  // Or a breakpoint's length.
  uint64_t branch_sample_type = 0;
  uint64_t sample_regs_user = 0;
  uint32_t sample_stack_user = 0;
  int32_t clock_id = 0;
};

// The part of perf_event_mmap_page, a ring's first page, that says which bytes of the ring are in use.
struct RingPositions {
  uint64_t data_head;  // The kernel has written up to here.
  uint64_t data_tail;  // We have read up to here.
};
constexpr size_t kRingPositionsOffset = 1024;

// Every record starts with this. The structs below show what follows, which is the record's "body". With
// kSampleIdAll, each body but a sample's ends with some of the fields of a sample, such as the time.
struct RecordHeader {
  uint32_t type;
  uint16_t misc;
  uint16_t size;  // With the header.
};

// PERF_RECORD_LOST
struct LostRecord {
  uint64_t id;
  uint64_t lost;
};

// PERF_RECORD_LOST_SAMPLES
struct LostSamplesRecord {
  uint64_t lost;
};

// PERF_RECORD_FORK and PERF_RECORD_EXIT
struct ForkRecord {
  uint32_t pid;
  uint32_t ppid;
  uint32_t tid;
  uint32_t ptid;
  uint64_t time;
};

// PERF_RECORD_COMM. The name follows.
struct CommRecord {
  uint32_t pid;
  uint32_t tid;
};

// PERF_RECORD_MMAP, and the start of PERF_RECORD_MMAP2. In the former, the file's name follows.
struct MmapRecord {
  uint32_t pid;
  uint32_t tid;
  uint64_t addr;
  uint64_t len;
  uint64_t pgoff;  // In bytes, despite its name.
};

// The rest of PERF_RECORD_MMAP2, before the file's name.
struct Mmap2Inode {
  uint32_t maj;
  uint32_t min;
  uint64_t ino;
  uint64_t ino_generation;
  uint32_t prot;
  uint32_t flags;
};

// What takes its place with kMiscMmapBuildId.
struct Mmap2BuildId {
  uint8_t build_id_size;
  uint8_t reserved[3];
  char build_id[20];
  uint32_t prot;
  uint32_t flags;
};

// perf_branch_entry
struct Branch {
  uint64_t from;
  uint64_t to;
  uint64_t flags;
};

}  // namespace perf
}  // namespace xprof
