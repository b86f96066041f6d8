// Turns the machine code that a result stores into assembly text.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/result/image_symbols.h"

namespace xprof {

struct Instruction {
  uint64_t address = 0;
  uint64_t size = 0;
  std::string text;   // A call ends with its target's name, and a jump with its target's label: <.L2>.
  std::string label;  // Empty unless a jump of the block leads here.
};

// Covers every byte; those that the decoder does not know appear as data. `known_starts` are sorted addresses
// at which an instruction is known to start, and bring it back into step after such bytes.
std::vector<Instruction> Disassemble(const std::string& architecture, const CodeBlock& block,
                                     const std::vector<uint64_t>& known_starts);

// What to tell the user if all of a machine's code appears as data. Otherwise it is empty.
std::string WhyNotDisassembled(const std::string& architecture);

}  // namespace xprof
