// Splits an x86-64 instruction into its prefixes, opcode and operands.
#pragma once

#include <cstdint>

#include "target/arch/instruction.h"
#include "target/base/bytes.h"

namespace xprof {
namespace x86_64 {

// Numbered as in a VEX prefix.
enum OpcodeMap : unsigned { kOneByteMap, kTwoByteMap, kMap0f38, kMap0f3a };

struct Encoding {
  bool is_valid = false;
  uint64_t length = 0;

  unsigned map = kOneByteMap;
  uint8_t opcode = 0;
  bool is_vector = false;  // It has a VEX, EVEX or MVEX prefix.
  bool is_wide = false;    // Its operands have 64 bits.
  int64_t immediate = 0;   // Only where it can be a distance, or an amount that moves the stack.
  FrameRegister opcode_register = FrameRegister::kOther;  // What the low bits of the opcode would name.

  // The parts of ModR/M.
  unsigned extension = 0;  // The reg field, where it is part of the opcode.
  FrameRegister reg = FrameRegister::kOther;
  FrameRegister rm = FrameRegister::kOther;  // kOther for a memory operand.

  // The memory operand.
  bool has_memory_operand = false;
  bool is_pc_relative = false;
  FrameRegister base = FrameRegister::kOther;  // kOther for an address with an index.
  int64_t displacement = 0;
};

Encoding ReadEncoding(ByteReader code);

// Whether it is jkzd or jknzd, with which Knights Corner branches on a mask register.
bool IsMaskBranch(const Encoding& encoding);

}  // namespace x86_64
}  // namespace xprof
