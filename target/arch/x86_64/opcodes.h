// The x86-64 opcodes that matter to frames, after the opcode maps in volume 2, appendix A, of Intel's
// Software Developer's Manual.
#pragma once

#include <cstdint>

namespace xprof {
namespace x86_64 {

// "Rm" is the operand that the mod and r/m fields of the ModR/M byte name, and "Reg" that of its reg field.
enum Opcode : uint8_t {
  kTwoByteEscape = 0x0f,
  kEvex = 0x62,  // Also Knights Corner's MVEX.
  kMovsxd = 0x63,
  kOperandSizePrefix = 0x66,
  kAddressSizePrefix = 0x67,
  kPushImmediate = 0x68,
  kPushImmediateByte = 0x6a,
  kArithmeticWithImmediate = 0x81,
  kArithmeticWithImmediateByte = 0x83,
  kXchgRmReg = 0x87,
  kMovRmReg = 0x89,
  kMovRegRm = 0x8b,
  kLea = 0x8d,
  kPopRm = 0x8f,
  kNop = 0x90,
  kPushf = 0x9c,
  kPopf = 0x9d,
  kRetImmediate = 0xc2,
  kRet = 0xc3,
  kThreeByteVex = 0xc4,
  kTwoByteVex = 0xc5,
  kMovRmImmediate = 0xc7,
  kEnter = 0xc8,
  kLeave = 0xc9,
  kFarRetImmediate = 0xca,
  kFarRet = 0xcb,
  kInt3 = 0xcc,
  kIret = 0xcf,
  kCallNear = 0xe8,
  kJmpNear = 0xe9,
  kJmpShort = 0xeb,
  kHlt = 0xf4,
  kGroup5 = 0xff,
};

// After kTwoByteEscape.
enum TwoByteOpcode : uint8_t {
  kUd2 = 0x0b,
  kEndbr = 0x1e,
  kLongNop = 0x1f,
  kEscape38 = 0x38,
  kEscape3a = 0x3a,
};

// What the reg field selects in kGroup5.
enum Group5Extension : unsigned { kCallRm = 2, kJmpRm = 4, kPushRm = 6 };

// A run of opcodes that differ in a register, a condition or a size.
struct OpcodeFamily {
  uint8_t mask;
  uint8_t value;

  constexpr bool Has(uint8_t opcode) const { return (opcode & mask) == value; }
};

constexpr OpcodeFamily kArithmetic{0xc0, 0x00};  // ADD, OR, ADC, SBB, AND, SUB, XOR and CMP.
constexpr OpcodeFamily kCmp{0xf8, 0x38};
constexpr OpcodeFamily kRexPrefix{0xf0, 0x40};
constexpr OpcodeFamily kPushRegister{0xf8, 0x50};
constexpr OpcodeFamily kPopRegister{0xf8, 0x58};
constexpr OpcodeFamily kJccShort{0xf0, 0x70};
constexpr OpcodeFamily kXchgWithRax{0xf8, 0x90};
constexpr OpcodeFamily kMovRegisterImmediate{0xf8, 0xb8};
constexpr OpcodeFamily kLoopOrJrcxz{0xfc, 0xe0};

// After kTwoByteEscape.
constexpr OpcodeFamily kCmovcc{0xf0, 0x40};
constexpr OpcodeFamily kJccNear{0xf0, 0x80};
constexpr OpcodeFamily kMovzxOrMovsx{0xf6, 0xb6};

// The byte that names an instruction's operands.
struct ModRm {
  enum Mode : unsigned { kNoDisplacement, kByteDisplacement, kLongDisplacement, kRegister };
  // Values of `rm` in a memory operand.
  static constexpr unsigned kHasSib = 4;
  // It has this meaning only with kNoDisplacement, and then as the base of a SIB byte too.
  static constexpr unsigned kNoBase = 5;

  explicit ModRm(uint8_t byte) : mode(byte >> 6), reg(byte >> 3 & 7), rm(byte & 7) {}

  unsigned mode;
  unsigned reg;
  unsigned rm;
};

// The scale-index-base byte, which may follow ModR/M.
struct Sib {
  static constexpr unsigned kNoIndex = 4;

  explicit Sib(uint8_t byte) : index(byte >> 3 & 7), base(byte & 7) {}

  unsigned index;
  unsigned base;
};

}  // namespace x86_64
}  // namespace xprof
