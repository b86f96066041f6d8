// What kind of work an x86 instruction does.
#pragma once

#include <Zydis/Zydis.h>

#include <span>

#include "target/arch/host_decoder.h"

namespace xprof::x86_64 {

// `operands` are those that its text shows.
InstructionWork WorkOf(const ZydisDecodedInstruction& decoded, std::span<const ZydisDecodedOperand> operands);

}  // namespace xprof::x86_64
