#include "host/import/perf_sample.h"

#include "drivers/perf_format/sampled_registers.h"
#include "host/import/off_cpu.h"
#include "target/arch/arch.h"

namespace xprof {
namespace {

// All events of a recording keep their id in the same place, so the layout of the first one tells where.
const RecordedEvent* EventOfRecord(const RecordingDescription& recording, const perf::RecordHeader& header,
                                   ByteReader body) {
  const RecordedEvent& first = recording.events().front();
  const uint64_t sample_type = first.attr.sample_type;
  const bool is_sample_with_id = header.type == perf::kRecordSample && (sample_type & perf::kSampleId) != 0;
  const bool has_id = is_sample_with_id || (sample_type & perf::kSampleIdentifier) != 0;
  return has_id ? recording.EventWithId(ReadEventId(sample_type, header, body)) : &first;
}

void TakeCallchain(const perf::Attr& attr, const perf::RecordHeader& header, const SampleFields& fields,
                   CapturedStack& stack) {
  ReadChainsOfSample(header, fields, stack.kernel_chain, stack.user_chain);
  if ((attr.sample_type & perf::kSampleCallchain) == 0) {
    stack.chain_end = StackEnd::kNotCollected;
  } else if (stack.user_chain.empty()) {
    stack.chain_end = StackEnd::kKernelOnly;
  } else {
    stack.chain_end = StackEnd::kFramePointers;
  }
}

// Newer versions of perf put a wait into the raw data, because the sample itself is taken in the task that
// the CPU switches away from:
//
//   u32 pid, tid; u64 length; u64 nr, ips[nr];
bool TakeEmbeddedWait(ByteReader raw_data, StackSample& sample) {
  sample.task = raw_data.Fixed<TaskId>();
  sample.weight = raw_data.Fixed<uint64_t>();
  const auto address_count = raw_data.Fixed<uint64_t>();
  const ByteReader callchain = raw_data.Take(address_count * sizeof(uint64_t));

  sample.stack = {};
  SplitCallchain(callchain, sample.stack.kernel_chain, sample.stack.user_chain);
  sample.stack.chain_end = StackEnd::kFramePointers;
  return raw_data.ok();
}

// The latest call comes first.
std::vector<perf::Branch> UserCallsAmong(ByteReader branches) {
  std::vector<perf::Branch> calls;
  while (!branches.empty()) {
    const auto call = branches.Fixed<perf::Branch>();
    const bool is_in_kernel = static_cast<int64_t>(call.from) < 0;
    if (call.from != 0 && !is_in_kernel) calls.push_back(call);
  }
  return calls;
}

// In call-stack mode, the CPU's branch records gain an entry at each call, and lose it again at the return.
void TakeBranchCallStack(ByteReader branches, RecordedSample& recorded) {
  const std::vector<perf::Branch> calls = UserCallsAmong(branches);
  if (calls.empty()) return;

  // A sample in the kernel may not say where the thread entered it, but that was in the function called last.
  CapturedStack& stack = recorded.sample.stack;
  const uint64_t innermost = stack.user_chain.empty() ? calls.front().to : stack.user_chain.front();
  stack.user_chain = {innermost};
  // A chain holds return addresses, and the byte before each is looked up. A branch starts at the call
  // itself.
  for (const perf::Branch& call : calls) stack.user_chain.push_back(call.from + 1);
  stack.chain_end = StackEnd::kCopyExhausted;
  recorded.outermost_call_address = calls.back().from;
}

// What a sample says of a task that has the instruction set's own word size.
uint64_t NativeRegisterAbi(const Arch& arch) {
  return arch.word_bytes == sizeof(uint64_t) ? perf::kRegsAbi64 : perf::kRegsAbi32;
}

void TakeStackCopy(const Arch* arch, const perf::Attr& attr, const SampleFields& fields,
                   RecordedSample& recorded) {
  CapturedStack& stack = recorded.sample.stack;
  stack.chain_end = StackEnd::kNoUnwindInfo;  // In case the copy is of no use.
  if (arch == nullptr || fields.register_abi != NativeRegisterAbi(*arch)) return;
  ReadSampledRegisters(*arch, attr.sample_regs_user, fields.registers, recorded.registers);
  if (!recorded.registers.Has(arch->roles.sp)) return;

  const uint64_t sp = recorded.registers.values[arch->roles.sp];
  recorded.memory = StackMemory(sp, fields.stack.position(), fields.stack.remaining());
  stack.registers = &recorded.registers;
  stack.memory = &recorded.memory;
}

}  // namespace

uint64_t TimeOfRecord(const RecordingDescription& recording, const perf::RecordHeader& header,
                      ByteReader body) {
  const RecordedEvent* event = EventOfRecord(recording, header, body);
  // The records that perf makes up itself have no known id.
  if (event == nullptr) event = &recording.events().front();
  return ReadRecordTime(event->attr, header, body);
}

bool ReadRecordedSample(const RecordingDescription& recording, const perf::RecordHeader& header,
                        ByteReader body, RecordedSample& recorded) {
  recorded.event = EventOfRecord(recording, header, body);
  if (recorded.event == nullptr) return false;
  const perf::Attr& attr = recorded.event->attr;
  SampleFields fields;
  const bool is_whole = ReadSampleFields(attr, body, fields);

  StackSample& sample = recorded.sample;
  sample.task = fields.task;
  sample.cpu = fields.cpu;
  sample.weight = fields.period;
  recorded.counters = ReadCounterValues(attr.read_format, fields.read_values);
  if ((attr.sample_type & perf::kSampleRaw) != 0 && IsOffCpuEvent(*recorded.event)) {
    return TakeEmbeddedWait(fields.raw_data, sample);
  }

  // Each of these three is better than the one before.
  TakeCallchain(attr, header, fields, sample.stack);
  if ((attr.branch_sample_type & perf::kBranchSampleCallStack) != 0)
    TakeBranchCallStack(fields.branches, recorded);
  const bool has_stack_copy = fields.register_abi != perf::kRegsAbiNone && fields.padded_stack_bytes != 0;
  if (has_stack_copy) TakeStackCopy(FindArchByName(recording.machine().architecture), attr, fields, recorded);
  return is_whole;
}

}  // namespace xprof
