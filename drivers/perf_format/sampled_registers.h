// Turns the user registers of a perf sample into those that the unwinder takes.
#pragma once

#include <cstdint>

#include "target/arch/arch.h"
#include "target/arch/registers.h"
#include "target/base/bytes.h"

namespace xprof {

// `values` has a u64 for each bit of `mask`, which is the event's sample_regs_user, from the lowest bit up.
void ReadSampledRegisters(const Arch& arch, uint64_t mask, ByteReader values, Registers& registers);

}  // namespace xprof
