#include "host/symbols/elf/lone_jump.h"

#include <elf.h>

#include "target/base/bytes.h"

namespace xprof {
namespace {

// From the end of the code.
std::optional<int64_t> DistanceOfX86Jump(ByteReader in) {
  constexpr uint32_t kEndbr64 = 0xfa1e0ff3;
  constexpr uint8_t kNearJump = 0xe9;
  constexpr uint8_t kShortJump = 0xeb;
  if (ByteReader(in).Fixed<uint32_t>() == kEndbr64) in.Skip(sizeof kEndbr64);
  const auto opcode = in.Fixed<uint8_t>();
  if (opcode == kNearJump && in.remaining() == sizeof(int32_t)) return in.Fixed<int32_t>();
  if (opcode == kShortJump && in.remaining() == sizeof(int8_t)) return in.Fixed<int8_t>();
  return std::nullopt;
}

std::optional<int64_t> DistanceOfAarch64Jump(ByteReader in) {
  constexpr uint32_t kBtiC = 0xd503245f;
  constexpr uint32_t kBranchOpcode = 0b000101;
  constexpr int kOpcodeBits = 6;
  constexpr int64_t kInstructionBytes = 4;
  if (ByteReader(in).Fixed<uint32_t>() == kBtiC) in.Skip(sizeof kBtiC);
  const auto instruction = in.Fixed<uint32_t>();
  if (!in.ok() || !in.empty() || instruction >> (32 - kOpcodeBits) != kBranchOpcode) return std::nullopt;
  const int32_t instructions = static_cast<int32_t>(instruction << kOpcodeBits) >> kOpcodeBits;
  return (instructions - 1) * kInstructionBytes;
}

}  // namespace

std::optional<uint64_t> TargetOfLoneJump(uint16_t machine, uint64_t address, const std::string& code) {
  std::optional<int64_t> distance;
  if (machine == EM_X86_64 || machine == EM_386) distance = DistanceOfX86Jump(ByteReader(code));
  if (machine == EM_AARCH64) distance = DistanceOfAarch64Jump(ByteReader(code));
  if (!distance) return std::nullopt;
  return address + code.size() + static_cast<uint64_t>(*distance);
}

}  // namespace xprof
