// Cuts machine code into instructions.
#pragma once

#include <cstdint>
#include <vector>

#include "host/result/image_symbols.h"
#include "target/arch/host_decoder.h"

namespace xprof {

// Covers every byte of the block, in order. Bytes that are no known instruction are marked as not decoded.
// Where even their length is unknown, they reach to the next place at which an instruction is known to start.
//
// `known_starts` are sorted addresses at which samples were taken. No instruction reaches over one.
std::vector<MachineInstruction> Sweep(InstructionDecoder& decoder, const CodeBlock& block,
                                      const std::vector<uint64_t>& known_starts = {});

}  // namespace xprof
