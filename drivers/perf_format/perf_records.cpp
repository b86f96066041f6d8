#include "drivers/perf_format/perf_records.h"

#include <algorithm>

namespace xprof {
namespace {

size_t RegisterBytes(uint64_t mask) { return 8 * static_cast<size_t>(__builtin_popcountll(mask)); }

}  // namespace

void SplitCallchain(ByteReader chain, RawSample& raw) {
  std::vector<uint64_t>* part = nullptr;
  while (!chain.empty()) {
    const auto address = chain.Fixed<uint64_t>();
    if (address >= perf::kContextMax) {
      part = address == perf::kContextKernel ? &raw.kernel_chain : nullptr;
      if (address == perf::kContextUser) part = &raw.user_chain;
    } else if (part != nullptr && address != 0) {
      part->push_back(address);
    }
  }
}

// x86: ax bx cx dx si di bp sp ip, and r8 to r15. arm64: x0 to x30, sp, pc.
uint64_t SampledRegisterMask(Architecture architecture) {
  return architecture == Architecture::kX86_64 ? 0xff01ff : (uint64_t{1} << 33) - 1;
}

uint64_t RecordTime(const perf::RecordHeader& header, ByteReader body) {
  constexpr size_t kFromTimeToEnd = sizeof(SampleHead) - offsetof(SampleHead, time);
  body.Skip(header.type == perf::kRecordSample ? offsetof(SampleHead, time)
                                               : body.remaining() - kFromTimeToEnd);
  return body.Fixed<uint64_t>();
}

ByteReader SampleParser::Trim(ByteReader body, size_t max_stack_bytes, bool& was_cut) const {
  was_cut = false;
  if ((sample_type_ & perf::kSampleStackUser) == 0) return body;
  ByteReader in = body;
  in.Skip(sizeof(SampleHead));
  in.Skip(8 * in.Fixed<uint64_t>());
  if (in.Fixed<uint64_t>() != 0) in.Skip(RegisterBytes(register_mask_));
  const auto padded_size = in.Fixed<uint64_t>();
  const size_t before_stack = body.remaining() - in.remaining();
  in.Skip(padded_size);
  const uint64_t used = padded_size == 0 ? 0 : std::min(in.Fixed<uint64_t>(), padded_size);
  was_cut = used > max_stack_bytes;
  return body.Take(before_stack + std::min<uint64_t>(used, max_stack_bytes));
}

bool SampleParser::Parse(const perf::RecordHeader& header, ByteReader trimmed, ParsedSample& sample) const {
  ByteReader& in = trimmed;
  RawSample& raw = sample.raw;
  sample.head = in.Fixed<SampleHead>();
  raw.task = sample.head.task;
  raw.cpu = sample.head.cpu;
  raw.kernel_chain.clear();
  raw.user_chain.clear();
  raw.registers = nullptr;
  const bool has_chain = (sample_type_ & perf::kSampleCallchain) != 0;
  const bool has_copy = (sample_type_ & perf::kSampleStackUser) != 0;
  if (has_chain) SplitCallchain(in.Take(8 * in.Fixed<uint64_t>()), raw);
  const bool in_kernel = (header.misc & perf::kMiscModeMask) == perf::kMiscKernel;
  std::vector<uint64_t>& own_chain = in_kernel ? raw.kernel_chain : raw.user_chain;
  if (own_chain.empty()) own_chain.push_back(sample.head.ip);

  raw.chain_end = has_copy ? StackEnd::kNoUnwindInfo : StackEnd::kFramePointers;
  if (raw.user_chain.empty()) raw.chain_end = StackEnd::kKernelOnly;
  if (!has_chain) raw.chain_end = StackEnd::kNotCollected;
  const uint64_t abi = has_copy ? in.Fixed<uint64_t>() : 0;
  sample.is_of_32_bit_code = abi == perf::kRegsAbi32 && !in_kernel;
  if (abi == perf::kRegsAbi64) {
    ReadSampledRegisters(architecture_, register_mask_, in, sample.registers);
    in.Skip(8);  // The padded size.
    const uint64_t sp = sample.registers.values[RolesOf(architecture_).sp];
    sample.memory = StackMemory(sp, in.position(), in.remaining());
    raw.registers = &sample.registers;
    raw.memory = &sample.memory;
  } else if (abi != 0) {
    raw.chain_end = StackEnd::kNoUnwindInfo;  // A 32-bit process.
  }
  return in.ok();
}

void ReadSampledRegisters(Architecture architecture, uint64_t mask, ByteReader& in, Registers& registers) {
  constexpr unsigned kNone = 99;
  constexpr unsigned kX86DwarfNumbers[] = {0,     3,     2,     1,     4, 5, 6,  7,  16, kNone, kNone, kNone,
                                           kNone, kNone, kNone, kNone, 8, 9, 10, 11, 12, 13,    14,    15};
  const bool is_x86 = architecture == Architecture::kX86_64;
  registers.known = 0;
  registers.vector_granules = 0;
  for (; mask != 0; mask &= mask - 1) {
    const auto bit = static_cast<unsigned>(__builtin_ctzll(mask));
    const auto value = in.Fixed<uint64_t>();
    const unsigned number = !is_x86 ? bit : bit < 24 ? kX86DwarfNumbers[bit] : kNone;
    if (number < kRegisterCount) registers.Set(number, value);
    if (number == (is_x86 ? 16 : 32)) registers.pc = value;
    if (!is_x86 && bit == kVectorGranulesRegister) registers.vector_granules = value;
  }
}

}  // namespace xprof
