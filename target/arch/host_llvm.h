// An InstructionDecoder for an instruction set whose text comes from LLVM.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "target/arch/arch.h"
#include "target/arch/host_decoder.h"

namespace xprof {

struct LlvmMachine {
  const Arch& arch;    // Its own decoder gives the flow of control, so that LLVM is started only for text.
  const char* target;  // As in LLVMInitializeAArch64Disassembler.
  const char* triple;
  const char* features;
  // Of the first instruction of `code`, which is not empty.
  size_t (*instruction_bytes)(std::string_view code);
  InstructionWork (*work_of)(std::string_view mnemonic, std::string_view operands);
};

// `machine` must outlive the decoder.
std::unique_ptr<InstructionDecoder> MakeLlvmDecoder(const LlvmMachine& machine);

}  // namespace xprof
