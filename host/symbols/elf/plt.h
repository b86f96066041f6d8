// Names the stubs through which a binary calls other libraries, by the slot that each jumps through.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/symbols/elf/elf_file.h"
#include "target/arch/host.h"

namespace xprof {

// Nothing when the address is in no stub.
std::optional<PltStub> FindPltStub(const ElfFile& binary, uint64_t address);

// What the loader puts into a stub's slot. It has neither field when no relocation says.
struct PltTarget {
  std::string name;
  // Instead of a name, for an indirect function (IFUNC) of the same binary: the address of the function that
  // chooses its code.
  std::optional<uint64_t> resolver;
};

// The binary must outlive it.
class SlotTable {
 public:
  explicit SlotTable(const ElfFile& binary);

  PltTarget TargetOf(uint64_t slot) const;

 private:
  const ElfFile& binary_;
  std::vector<GElf_Rela> relocations_;  // By the address that they change.
};

}  // namespace xprof
