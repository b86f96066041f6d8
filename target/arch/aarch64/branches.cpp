// Searches for calls and jumps in AArch64 code.
#include "target/arch/aarch64/decoders.h"
#include "target/arch/aarch64/encoding.h"

namespace xprof {
namespace aarch64 {
namespace {

constexpr Pattern kAnyBlr{0xfefff000, 0xd63f0000};  // With the forms that authenticate the address.

bool BranchesBack(InstructionWord word, int64_t instruction_count) {
  if (word.Is(kB)) return word.GetSigned(kImm26) == -instruction_count;
  if (word.Is(kBCond) || word.Is(kCbzOrCbnz)) return word.GetSigned(kImm19) == -instruction_count;
  if (word.Is(kTbzOrTbnz)) return word.GetSigned(kImm14) == -instruction_count;
  return false;
}

}  // namespace

CallSite CallBefore(const ByteSource& file, uint64_t return_offset) {
  uint32_t bits = 0;
  if (return_offset % sizeof bits != 0) return {};
  if (!file.ReadAt(return_offset - sizeof bits, &bits, sizeof bits)) return {};

  const InstructionWord word(bits);
  CallSite call;
  call.may_be_direct = word.Is(kBl);
  call.distance = DistanceFromEnd(word, kImm26);
  call.may_be_indirect = word.Is(kAnyBlr);
  return call;
}

bool JumpsToStart(const std::string& code) {
  ByteReader in(code);
  for (int64_t index = 0; !in.empty(); ++index) {
    if (BranchesBack(InstructionWord(in.Fixed<uint32_t>()), index)) return true;
  }
  return false;
}

}  // namespace aarch64
}  // namespace xprof
