#include "drivers/perf_format/perf_records.h"

namespace xprof {

void SplitCallchain(ByteReader chain, RawSample& raw) {
  SplitCallchain(chain, raw.kernel_chain, raw.user_chain);
}

void ReadSampledRegisters(Architecture architecture, uint64_t mask, ByteReader& in, Registers& registers) {
  const Arch& arch = architecture == Architecture::kX86_64 ? x86_64::kArch : aarch64::kArch;
  ReadSampledRegisters(arch, mask, in.Take(sizeof(uint64_t) * __builtin_popcountll(mask)), registers);
}

}  // namespace xprof
