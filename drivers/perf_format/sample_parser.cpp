#include "drivers/perf_format/sample_parser.h"

#include <algorithm>

#include "drivers/perf_format/sample_fields.h"
#include "drivers/perf_format/sampled_registers.h"

namespace xprof {

SampleParser::SampleParser(const Arch& arch, uint64_t sample_type, bool is_sp_stale_in_system_calls)
    : arch_(arch), is_sp_stale_in_system_calls_(is_sp_stale_in_system_calls) {
  layout_.sample_type = sample_type;
  layout_.sample_regs_user = arch.perf_registers.sampled_mask;
}

TrimmedSample SampleParser::Trim(ByteReader body, size_t max_stack_bytes) const {
  TrimmedSample trimmed;
  trimmed.body = body;
  if ((layout_.sample_type & perf::kSampleStackUser) == 0) return trimmed;

  SampleFields fields;
  if (!ReadSampleFields(layout_, body, fields) || fields.padded_stack_bytes == 0) return trimmed;

  const auto bytes_before_stack = static_cast<size_t>(fields.stack.position() - body.position());
  const size_t stack_bytes = fields.stack.remaining();
  trimmed.body = body.Take(bytes_before_stack + std::min(stack_bytes, max_stack_bytes));
  trimmed.was_cut = stack_bytes > max_stack_bytes;
  return trimmed;
}

bool SampleParser::Parse(const perf::RecordHeader& header, ByteReader trimmed, RingSample& parsed) const {
  SampleFields fields;
  ReadFieldsBeforeStack(layout_, trimmed, fields);
  parsed.event_id = fields.id;
  parsed.sample.task = fields.task;
  parsed.sample.cpu = fields.cpu;
  parsed.is_of_32_bit_code = fields.register_abi == perf::kRegsAbi32 && !IsInKernelMode(header);

  CapturedStack& stack = parsed.sample.stack;
  ReadChainsOfSample(header, fields, stack.kernel_chain, stack.user_chain);
  stack.chain_end = EndOfChain(stack, fields.register_abi);
  stack.may_have_stale_sp = is_sp_stale_in_system_calls_ && IsInKernelMode(header);
  stack.registers = nullptr;
  if (fields.register_abi == perf::kRegsAbi64) {
    ReadSampledRegisters(arch_, layout_.sample_regs_user, fields.registers, parsed.registers);
    const uint64_t sp = parsed.registers.values[arch_.roles.sp];
    parsed.memory = StackMemory(sp, trimmed.position(), trimmed.remaining());
    stack.registers = &parsed.registers;
    stack.memory = &parsed.memory;
  }
  return trimmed.ok();
}

// This counts only for a sample that has no registers to unwind from.
StackEnd SampleParser::EndOfChain(const CapturedStack& stack, uint64_t register_abi) const {
  if ((layout_.sample_type & perf::kSampleCallchain) == 0) return StackEnd::kNotCollected;
  if (register_abi == perf::kRegsAbi32) return StackEnd::kNoUnwindInfo;
  if (stack.user_chain.empty()) return StackEnd::kKernelOnly;

  // An event that copies stacks has the kernel leave the user's frame pointers alone.
  const bool copies_stacks = (layout_.sample_type & perf::kSampleStackUser) != 0;
  return copies_stacks ? StackEnd::kNoUnwindInfo : StackEnd::kFramePointers;
}

}  // namespace xprof
