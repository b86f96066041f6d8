// Parses the records of the events that the perf driver opens, all of which have one layout.
#pragma once

#include <cstddef>
#include <cstdint>

#include "drivers/perf_format/perf_abi.h"
#include "target/arch/arch.h"
#include "target/base/bytes.h"
#include "target/record/stack_sample.h"
#include "target/system/task_id.h"
#include "target/unwind/stack_memory.h"

namespace xprof {

// Every event of the driver has these in its sample_type.
constexpr uint64_t kCommonSampleFields =
    perf::kSampleIp | perf::kSampleTid | perf::kSampleTime | perf::kSampleId | perf::kSampleCpu;

// The kernel's struct sample_id for those fields. In a sample it follows the ip, and it ends any other
// record. A PERF_RECORD_SWITCH has nothing else.
struct SampleId {
  TaskId task;
  uint64_t time;
  uint64_t id;  // Of the event.
  uint32_t cpu;
  uint32_t res;
};

// On perf_event's clock.
inline uint64_t RecordTime(const perf::RecordHeader& header, ByteReader body) {
  constexpr size_t kIpBytes = sizeof(uint64_t);
  body.Skip(header.type == perf::kRecordSample ? kIpBytes : body.remaining() - sizeof(SampleId));
  return body.Fixed<SampleId>().time;
}

// Reuse one for many samples, so that its chains need no allocation.
struct RingSample {
  uint64_t event_id = 0;
  // The parser fills in the task, the CPU and the stack, which points at the two members below.
  StackSample sample;
  Registers registers;
  StackMemory memory;
  bool is_of_32_bit_code = false;
};

struct TrimmedSample {
  ByteReader body;
  bool was_cut = false;  // It has lost bytes of the stack, and not only padding.
};

// It has no state that changes, so any thread may use it.
class SampleParser {
 public:
  // The samples have the registers that the table of `arch` asks for. For the last, see
  // stack_pointer_probe.h.
  SampleParser(const Arch& arch, uint64_t sample_type, bool is_sp_stale_in_system_calls = false);

  // The kernel pads the copy of the stack to its full size, and most stacks fill a small part of that. This
  // makes the sample end with the last byte of the stack that is worth keeping.
  TrimmedSample Trim(ByteReader body, size_t max_stack_bytes) const;
  // Takes a trimmed sample, which must outlive the use of `parsed`. False if it is damaged.
  bool Parse(const perf::RecordHeader& header, ByteReader trimmed, RingSample& parsed) const;

 private:
  StackEnd EndOfChain(const CapturedStack& stack, uint64_t register_abi) const;

  const Arch& arch_;
  const bool is_sp_stale_in_system_calls_;
  perf::Attr layout_;
};

}  // namespace xprof
