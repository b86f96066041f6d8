// Splits a PERF_RECORD_SAMPLE of any layout into its fields. The agent and the importer of perf.data share
// this. It copies and allocates nothing: the longer fields are views of the record.
#pragma once

#include <cstdint>
#include <vector>

#include "drivers/perf_format/perf_abi.h"
#include "target/base/bytes.h"
#include "target/system/task_id.h"

namespace xprof {

// The body of a sample holds those of these fields that its event's sample_type names, in this order:
//
//   u64 identifier;                                        kSampleIdentifier
//   u64 ip;                                                kSampleIp
//   u32 pid, tid;                                          kSampleTid
//   u64 time;                                              kSampleTime
//   u64 addr;                                              kSampleAddr
//   u64 id;                                                kSampleId
//   u64 stream_id;                                         kSampleStreamId
//   u32 cpu, res;                                          kSampleCpu
//   u64 period;                                            kSamplePeriod
//   struct read_format values;                             kSampleRead
//   u64 nr, ips[nr];                                       kSampleCallchain
//   u32 size; char data[size];                             kSampleRaw
//   u64 nr, hw_idx; Branch lbr[nr]; u64 counters[nr];      kSampleBranchStack
//   u64 abi, regs[weight(mask)];                           kSampleRegsUser
//   u64 size; char data[size]; u64 dyn_size;               kSampleStackUser
//
// xprof needs none that comes later. A field that the sample lacks stays zero or empty.
struct SampleFields {
  uint64_t ip = 0;
  TaskId task;
  uint64_t time = 0;
  uint64_t id = 0;
  uint32_t cpu = 0;
  uint64_t period = 0;     // The event's own, if the sample has none.
  ByteReader read_values;  // For ReadCounterValues.
  ByteReader callchain;    // For SplitCallchain.
  ByteReader raw_data;
  ByteReader branches;  // Of type perf::Branch, the latest first.
  uint64_t register_abi = perf::kRegsAbiNone;
  ByteReader registers;             // One u64 for each bit of the event's sample_regs_user.
  uint64_t padded_stack_bytes = 0;  // The room that the record has for a copy of the user stack.
  ByteReader stack;                 // The part of that room which the kernel could fill.
};

// `fields` must be fresh. False if the record is too short for its layout.
bool ReadSampleFields(const perf::Attr& attr, ByteReader body, SampleFields& fields);
// The same, but it stops at the first byte of the stack's copy, and leaves `body` there.
void ReadFieldsBeforeStack(const perf::Attr& attr, ByteReader& body, SampleFields& fields);

// These two take a record of any type, and give zero if it has no such field. Without kSampleIdentifier, only
// the id of a sample is looked for.
uint64_t ReadRecordTime(const perf::Attr& attr, const perf::RecordHeader& header, ByteReader body);
uint64_t ReadEventId(uint64_t sample_type, const perf::RecordHeader& header, ByteReader body);

struct CounterValue {
  uint64_t id = 0;
  uint64_t value = 0;  // Since the event was opened.
};

// Empty without perf::kReadId, since nothing then tells whose the values are.
std::vector<CounterValue> ReadCounterValues(uint64_t read_format, ByteReader read_values);

// Appends the addresses, innermost first. Those of a hypervisor or a guest are left out.
void SplitCallchain(ByteReader callchain, std::vector<uint64_t>& kernel_chain,
                    std::vector<uint64_t>& user_chain);
// Replaces both chains by those of a sample. The one for the mode that it was taken in has at least its `ip`.
void ReadChainsOfSample(const perf::RecordHeader& header, const SampleFields& fields,
                        std::vector<uint64_t>& kernel_chain, std::vector<uint64_t>& user_chain);

inline bool IsInKernelMode(const perf::RecordHeader& header) {
  return (header.misc & perf::kMiscModeMask) == perf::kMiscKernel;
}

}  // namespace xprof
