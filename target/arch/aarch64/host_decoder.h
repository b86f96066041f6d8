// The host's decoder for AArch64, with NEON and SVE.
#pragma once

#include <memory>

#include "target/arch/host_decoder.h"

namespace xprof::aarch64 {

std::unique_ptr<InstructionDecoder> MakeDecoder();

}  // namespace xprof::aarch64
