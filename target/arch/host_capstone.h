// An InstructionDecoder for any instruction set that the Capstone library knows.
#pragma once

#include <capstone.h>

#include <memory>

#include "target/arch/host.h"

namespace xprof {

// Null if Capstone was built without that family.
std::unique_ptr<InstructionDecoder> MakeCapstoneDecoder(cs_arch family, cs_mode mode);

}  // namespace xprof
