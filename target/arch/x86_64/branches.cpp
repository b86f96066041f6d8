// Searches for calls and jumps in x86-64 code where the boundaries of instructions are not known.
#include "target/arch/x86_64/decoders.h"
#include "target/arch/x86_64/opcodes.h"

namespace xprof {
namespace x86_64 {
namespace {

constexpr unsigned kShortestCallBytes = 2;  // The opcode and ModR/M.
constexpr unsigned kLongestCallBytes = 7;   // With SIB and a displacement. Prefixes do not matter.
constexpr unsigned kDirectCallBytes = 5;

unsigned IndirectCallBytes(ModRm modrm, Sib sib) {
  if (modrm.mode == ModRm::kRegister) return kShortestCallBytes;

  const bool has_sib = modrm.rm == ModRm::kHasSib;
  const unsigned before_displacement = kShortestCallBytes + (has_sib ? 1 : 0);
  if (modrm.mode == ModRm::kByteDisplacement) return before_displacement + sizeof(int8_t);

  const unsigned base = has_sib ? sib.base : modrm.rm;
  const bool has_long_displacement = modrm.mode == ModRm::kLongDisplacement || base == ModRm::kNoBase;
  return before_displacement + (has_long_displacement ? sizeof(int32_t) : 0);
}

// Whether `code` starts with a direct jump or branch to the byte `back_bytes` before it.
bool JumpsBack(ByteReader code, size_t back_bytes) {
  const char* target = code.position() - back_bytes;
  const auto opcode = code.Fixed<uint8_t>();
  bool is_near = opcode == kJmpNear;
  if (opcode == kTwoByteEscape) is_near = kJccNear.Has(code.Fixed<uint8_t>());
  const bool is_short = opcode == kJmpShort || kJccShort.Has(opcode);
  if (!is_near && !is_short) return false;

  const int64_t distance = is_near ? int64_t{code.Fixed<int32_t>()} : int64_t{code.Fixed<int8_t>()};
  return code.ok() && distance == target - code.position();
}

}  // namespace

CallSite CallBefore(const ByteSource& file, uint64_t return_offset) {
  // The spare byte stands for the SIB byte of the shortest call.
  uint8_t bytes[kLongestCallBytes + 1] = {};
  if (!file.ReadAt(return_offset - kLongestCallBytes, bytes, kLongestCallBytes)) return {};
  const uint8_t* end = bytes + kLongestCallBytes;

  CallSite call;
  ByteReader direct(end - kDirectCallBytes, kDirectCallBytes);
  call.may_be_direct = direct.Fixed<uint8_t>() == kCallNear;
  call.distance = direct.Fixed<int32_t>();

  for (unsigned length = kShortestCallBytes; length <= kLongestCallBytes; ++length) {
    const uint8_t* start = end - length;
    const ModRm modrm(start[1]);
    const bool is_call = start[0] == kGroup5 && modrm.reg == kCallRm;
    if (is_call && IndirectCallBytes(modrm, Sib(start[2])) == length) call.may_be_indirect = true;
  }
  return call;
}

// This tries every byte, so it may see a jump that is none. That only leaves a function's calls uncounted.
bool JumpsToStart(const std::string& code) {
  for (size_t offset = 0; offset < code.size(); ++offset) {
    if (JumpsBack(ByteReader(code.data() + offset, code.size() - offset), offset)) return true;
  }
  return false;
}

}  // namespace x86_64
}  // namespace xprof
