// The host's decoder for RV64, with the vector extension.
#pragma once

#include <memory>

#include "target/arch/host_decoder.h"

namespace xprof::riscv64 {

std::unique_ptr<InstructionDecoder> MakeDecoder();

}  // namespace xprof::riscv64
