// The host's decoders for x86, through the Zydis library.
#pragma once

#include <cstdint>
#include <memory>

#include "target/arch/host_decoder.h"

namespace xprof::x86_64 {

// Knights Corner gives some of the encodings of AVX-512 other meanings.
enum class Dialect : uint8_t { k64Bit, k32Bit, kKnightsCorner };

std::unique_ptr<InstructionDecoder> MakeDecoder(Dialect dialect);

}  // namespace xprof::x86_64
