#include "drivers/perf_format/sample_fields.h"

#include <algorithm>

namespace xprof {
namespace {

// The size of those of `fields` that are in `format`, where each takes a u64.
uint64_t BytesOfFields(uint64_t format, uint64_t fields) {
  return sizeof(uint64_t) * static_cast<uint64_t>(__builtin_popcountll(format & fields));
}

uint64_t U64At(ByteReader body, uint64_t offset) {
  body.Skip(offset);
  return body.Fixed<uint64_t>();
}

// A damaged count must not wrap round to a size that fits.
ByteReader TakeArray(ByteReader& body, uint64_t count, uint64_t element_bytes) {
  if (count > body.remaining()) body.Fail();
  return body.Take(count * element_bytes);
}

// struct read_format is one of these, where each field but `value` and `nr` depends on a bit of the format:
//
//   u64 value, time_enabled, time_running, id, lost;
//   u64 nr, time_enabled, time_running; struct { u64 value, id, lost; } values[nr];      kReadGroup
constexpr uint64_t kReadTimes = perf::kReadEnabled | perf::kReadRunning;

ByteReader TakeReadValues(uint64_t read_format, ByteReader& body) {
  const uint64_t times_bytes = BytesOfFields(read_format, kReadTimes);
  const uint64_t counter_bytes =
      sizeof(uint64_t) + BytesOfFields(read_format, perf::kReadId | perf::kReadLost);
  if ((read_format & perf::kReadGroup) == 0) return body.Take(times_bytes + counter_bytes);

  const uint64_t counter_count = U64At(body, 0);
  if (counter_count > body.remaining()) body.Fail();
  return body.Take(sizeof counter_count + times_bytes + counter_count * counter_bytes);
}

ByteReader TakeBranches(uint64_t branch_sample_type, ByteReader& body) {
  const auto count = body.Fixed<uint64_t>();
  if ((branch_sample_type & perf::kBranchSampleHwIndex) != 0) body.Skip(sizeof(uint64_t));
  const ByteReader branches = TakeArray(body, count, sizeof(perf::Branch));
  if ((branch_sample_type & perf::kBranchSampleCounters) != 0) TakeArray(body, count, sizeof(uint64_t));
  return branches;
}

// The reader and the sample type are copies, so that they can stay in registers while `fields` is written.
// Returns the rest of the body.
ByteReader ReadScalarFields(uint64_t sample_type, ByteReader body, SampleFields& fields) {
  const auto has = [sample_type](uint64_t field) { return (sample_type & field) != 0; };

  if (has(perf::kSampleIdentifier)) fields.id = body.Fixed<uint64_t>();
  if (has(perf::kSampleIp)) fields.ip = body.Fixed<uint64_t>();
  if (has(perf::kSampleTid)) fields.task = body.Fixed<TaskId>();
  if (has(perf::kSampleTime)) fields.time = body.Fixed<uint64_t>();
  if (has(perf::kSampleAddr)) body.Skip(sizeof(uint64_t));
  if (has(perf::kSampleId)) fields.id = body.Fixed<uint64_t>();
  if (has(perf::kSampleStreamId)) body.Skip(sizeof(uint64_t));
  if (has(perf::kSampleCpu)) fields.cpu = static_cast<uint32_t>(body.Fixed<uint64_t>());
  if (has(perf::kSamplePeriod)) fields.period = body.Fixed<uint64_t>();
  return body;
}

}  // namespace

void ReadFieldsBeforeStack(const perf::Attr& attr, ByteReader& body, SampleFields& fields) {
  const auto has = [&](uint64_t field) { return (attr.sample_type & field) != 0; };

  fields.period = attr.period;  // Unless the sample has its own.
  body = ReadScalarFields(attr.sample_type, body, fields);
  if (has(perf::kSampleRead)) fields.read_values = TakeReadValues(attr.read_format, body);
  if (has(perf::kSampleCallchain)) {
    const auto address_count = body.Fixed<uint64_t>();
    fields.callchain = TakeArray(body, address_count, sizeof(uint64_t));
  }
  if (has(perf::kSampleRaw)) {
    const auto size = body.Fixed<uint32_t>();
    fields.raw_data = body.Take(size);
  }
  if (has(perf::kSampleBranchStack)) fields.branches = TakeBranches(attr.branch_sample_type, body);
  if (has(perf::kSampleRegsUser)) fields.register_abi = body.Fixed<uint64_t>();
  if (fields.register_abi != perf::kRegsAbiNone) {
    fields.registers = body.Take(BytesOfFields(attr.sample_regs_user, UINT64_MAX));
  }
  if (has(perf::kSampleStackUser)) fields.padded_stack_bytes = body.Fixed<uint64_t>();
}

bool ReadSampleFields(const perf::Attr& attr, ByteReader body, SampleFields& fields) {
  ReadFieldsBeforeStack(attr, body, fields);
  if (fields.padded_stack_bytes == 0) return body.ok();  // Then there is no dyn_size either.

  ByteReader padded_stack = body.Take(fields.padded_stack_bytes);
  const auto dyn_size = body.Fixed<uint64_t>();
  fields.stack = padded_stack.Take(std::min(dyn_size, fields.padded_stack_bytes));
  return body.ok();
}

// Records other than samples end with struct sample_id, which has those of these that sample_type names:
//
//   u32 pid, tid; u64 time, id, stream_id; u32 cpu, res; u64 identifier;
uint64_t ReadRecordTime(const perf::Attr& attr, const perf::RecordHeader& header, ByteReader body) {
  constexpr uint64_t kBeforeTime = perf::kSampleIdentifier | perf::kSampleIp | perf::kSampleTid;
  constexpr uint64_t kFromTimeToEnd = perf::kSampleTime | perf::kSampleId | perf::kSampleStreamId |
                                      perf::kSampleCpu | perf::kSampleIdentifier;

  if ((attr.sample_type & perf::kSampleTime) == 0) return 0;
  if (header.type == perf::kRecordSample) return U64At(body, BytesOfFields(attr.sample_type, kBeforeTime));
  if ((attr.flags & perf::kSampleIdAll) == 0) return 0;
  return U64At(body, body.remaining() - BytesOfFields(attr.sample_type, kFromTimeToEnd));
}

uint64_t ReadEventId(uint64_t sample_type, const perf::RecordHeader& header, ByteReader body) {
  constexpr uint64_t kBeforeId = perf::kSampleIp | perf::kSampleTid | perf::kSampleTime | perf::kSampleAddr;

  const bool is_sample = header.type == perf::kRecordSample;
  if ((sample_type & perf::kSampleIdentifier) != 0) {
    return U64At(body, is_sample ? 0 : body.remaining() - sizeof(uint64_t));
  }
  if (!is_sample || (sample_type & perf::kSampleId) == 0) return 0;
  return U64At(body, BytesOfFields(sample_type, kBeforeId));
}

std::vector<CounterValue> ReadCounterValues(uint64_t read_format, ByteReader read_values) {
  std::vector<CounterValue> counters;
  if ((read_format & perf::kReadId) == 0) return counters;

  const bool is_group = (read_format & perf::kReadGroup) != 0;
  const auto count_or_value = read_values.Fixed<uint64_t>();
  read_values.Skip(BytesOfFields(read_format, kReadTimes));
  while (!read_values.empty()) {
    CounterValue counter;
    counter.value = is_group ? read_values.Fixed<uint64_t>() : count_or_value;
    counter.id = read_values.Fixed<uint64_t>();
    read_values.Skip(BytesOfFields(read_format, perf::kReadLost));
    counters.push_back(counter);
  }
  return counters;
}

void SplitCallchain(ByteReader callchain, std::vector<uint64_t>& kernel_chain,
                    std::vector<uint64_t>& user_chain) {
  std::vector<uint64_t>* chain = nullptr;
  while (!callchain.empty()) {
    const auto entry = callchain.Fixed<uint64_t>();
    if (entry == perf::kContextKernel) {
      chain = &kernel_chain;
    } else if (entry == perf::kContextUser) {
      chain = &user_chain;
    } else if (entry >= perf::kContextMax) {
      chain = nullptr;
    } else if (chain != nullptr && entry != 0) {
      chain->push_back(entry);
    }
  }
}

void ReadChainsOfSample(const perf::RecordHeader& header, const SampleFields& fields,
                        std::vector<uint64_t>& kernel_chain, std::vector<uint64_t>& user_chain) {
  kernel_chain.clear();
  user_chain.clear();
  SplitCallchain(fields.callchain, kernel_chain, user_chain);

  std::vector<uint64_t>& own_chain = IsInKernelMode(header) ? kernel_chain : user_chain;
  if (own_chain.empty()) own_chain.push_back(fields.ip);
}

}  // namespace xprof
