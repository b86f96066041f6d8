// Reads RV64 instructions, after the unprivileged volume of the RISC-V Instruction Set Manual.
#pragma once

#include <cstdint>

#include "target/base/bytes.h"

namespace xprof {
namespace riscv64 {

constexpr uint64_t kShortBytes = 2;  // Of a compressed instruction.
constexpr uint64_t kFullBytes = 4;

// These are DWARF's numbers too.
enum Register : unsigned {
  kZero = 0,
  kRa = 1,
  kSp = 2,
  kT0 = 5,
  kT1 = 6,
  kS0 = 8,  // The frame pointer.
  kA0 = 10,
  kS2 = 18,
  kS11 = 27,
  kT3 = 28,
};

// What an instruction does to the integer registers and to the flow of control. A compressed instruction
// reads as the one that it is short for.
struct Operation {
  enum class Kind : uint8_t {
    kAddi,
    kAddiw,
    kLui,
    kAuipc,
    kAdd,
    kSub,
    kLd,
    kSd,
    kJal,
    kJalr,
    kBranch,
    kTrap,
    kOther,  // Of this only `destination` is known.
    kInvalid,
  };

  Kind kind = Kind::kInvalid;
  unsigned destination = kZero;
  unsigned source = kZero;  // Also the base of an address.
  unsigned second_source = kZero;
  int64_t immediate = 0;  // The distance of a jump or a branch counts from its start.
  uint64_t length = kShortBytes;

  // A call links through ra. Only the routines that save registers for a prologue, and code that the
  // compiler has outlined, are called through t0.
  bool links() const { return destination == kRa || destination == kT0; }
};

// The low bits of its first byte tell how long an instruction is.
inline uint64_t InstructionBytes(uint8_t first_byte) {
  constexpr uint8_t kFullSizeBits = 0x3;
  return (first_byte & kFullSizeBits) == kFullSizeBits ? kFullBytes : kShortBytes;
}

Operation ReadOperation(ByteReader& code);

// Like ReadOperation, but it reads "auipc; jalr" as one jal. That pair is a call or a tail call that goes
// further than jal can, or that the linker has not shortened.
Operation ReadOperationOrFarJump(ByteReader& code);

}  // namespace riscv64
}  // namespace xprof
