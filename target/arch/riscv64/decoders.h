// The functions of this instruction set's table. Arch says what each does.
#pragma once

#include <cstdint>
#include <string>

#include "target/arch/instruction.h"
#include "target/base/byte_source.h"
#include "target/base/bytes.h"

namespace xprof {
namespace riscv64 {

FrameInstruction Decode(ByteReader code);
CallSite CallBefore(const ByteSource& file, uint64_t return_offset);
bool JumpsToStart(const std::string& code);

}  // namespace riscv64
}  // namespace xprof
