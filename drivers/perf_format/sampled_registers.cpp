#include "drivers/perf_format/sampled_registers.h"

namespace xprof {

void ReadSampledRegisters(const Arch& arch, uint64_t mask, ByteReader values, Registers& registers) {
  // A copy, so that it need not be read again after each store to `registers`.
  const PerfRegisterMap map = arch.perf_registers;
  registers.known = 0;
  registers.vector_granules = 0;

  while (mask != 0) {
    const auto index = static_cast<unsigned>(__builtin_ctzll(mask));
    mask &= mask - 1;  // Clears that bit.

    const auto value = values.Fixed<uint64_t>();
    const unsigned dwarf_number = map.DwarfNumberOf(index);
    if (dwarf_number != kNoRegister) registers.Set(dwarf_number, value);
    if (index == map.pc_index) registers.pc = value;
    if (index == map.vector_length_index) registers.vector_granules = value;
  }
}

}  // namespace xprof
