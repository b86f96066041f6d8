// The bit fields and classes of A64 instructions, after "A64 instruction set encoding" in the Arm
// Architecture Reference Manual.
#pragma once

#include <cstdint>

namespace xprof {
namespace aarch64 {

constexpr int64_t kInstructionBytes = 4;

// The instructions whose bits under `mask` equal `value`.
struct Pattern {
  uint32_t mask;
  uint32_t value;
};

struct BitField {
  unsigned lowest;
  unsigned count;
};

class InstructionWord {
 public:
  explicit InstructionWord(uint32_t bits) : bits_(bits) {}

  bool Is(Pattern pattern) const { return (bits_ & pattern.mask) == pattern.value; }
  uint32_t Get(BitField field) const { return bits_ >> field.lowest & ((1U << field.count) - 1); }
  bool IsSet(BitField flag) const { return Get(flag) != 0; }

  int64_t GetSigned(BitField field) const {
    const int64_t sign = int64_t{1} << (field.count - 1);
    return (Get(field) ^ sign) - sign;
  }

 private:
  uint32_t bits_;
};

// Branches with a target in the instruction.
constexpr Pattern kB{0xfc000000, 0x14000000};
constexpr Pattern kBl{0xfc000000, 0x94000000};
constexpr Pattern kBCondOrBcCond{0xff000000, 0x54000000};
constexpr Pattern kBCond{0xff000010, 0x54000000};
constexpr Pattern kCbzOrCbnz{0x7e000000, 0x34000000};
constexpr Pattern kTbzOrTbnz{0x7e000000, 0x36000000};

// Their distances count instructions, from the branch itself.
constexpr BitField kImm26{0, 26};  // B and BL.
constexpr BitField kImm19{5, 19};  // B.cond, CBZ and CBNZ.
constexpr BitField kImm14{5, 14};  // TBZ and TBNZ.

// The bytes from the end of a branch to its target.
inline int64_t DistanceFromEnd(InstructionWord branch, BitField distance) {
  return kInstructionBytes * (branch.GetSigned(distance) - 1);
}

}  // namespace aarch64
}  // namespace xprof
