// Parses the records of the events that this driver opens. No system calls.
#pragma once

#include <cstdint>
#include <vector>

#include "drivers/perf_format/perf_abi.h"
#include "drivers/perf_format/task_records.h"
#include "target/base/bytes.h"
#include "target/record/sample_sink.h"

namespace xprof {

// Every sample starts with these fields, and every other record ends with them but for the ip.
constexpr uint64_t kCommonSampleFields =
    perf::kSampleIp | perf::kSampleTid | perf::kSampleTime | perf::kSampleId | perf::kSampleCpu;

struct SampleHead {
  uint64_t ip;
  TaskId task;
  uint64_t time;
  uint64_t event_id;
  uint32_t cpu;
  uint32_t reserved;
};

uint64_t SampledRegisterMask(Architecture architecture);

void ReadSampledRegisters(Architecture architecture, uint64_t mask, ByteReader& in, Registers& registers);
void SplitCallchain(ByteReader chain, RawSample& raw);
uint64_t RecordTime(const perf::RecordHeader& header, ByteReader body);

struct ParsedSample {
  SampleHead head{};
  RawSample raw;  // Points at the two below.
  Registers registers;
  StackMemory memory;
  bool is_of_32_bit_code = false;
};

class SampleParser {
 public:
  SampleParser(Architecture architecture, uint64_t sample_type)
      : SampleParser(architecture, sample_type, SampledRegisterMask(architecture)) {}
  SampleParser(Architecture architecture, uint64_t sample_type, uint64_t register_mask)
      : architecture_(architecture), sample_type_(sample_type), register_mask_(register_mask) {}

  // The part of a sample that is worth keeping: the kernel pads the stack copy to its full size.
  ByteReader Trim(ByteReader body, size_t max_stack_bytes, bool& was_cut) const;
  // Takes a trimmed sample, which must outlive the use of `sample`.
  bool Parse(const perf::RecordHeader& header, ByteReader trimmed, ParsedSample& sample) const;

 private:
  Architecture architecture_;
  uint64_t sample_type_;
  uint64_t register_mask_;
};

}  // namespace xprof
