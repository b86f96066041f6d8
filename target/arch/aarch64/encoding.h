// The bit fields and classes of A64 instructions, after "A64 instruction set encoding" in the Arm
// Architecture Reference Manual.
#pragma once

#include <cstdint>

#include "target/arch/instruction_word.h"

namespace xprof {
namespace aarch64 {

constexpr int64_t kInstructionBytes = 4;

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
