// Names the stubs through which a binary calls other libraries, by the slot that each jumps through.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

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

PltTarget FindPltTarget(const ElfFile& binary, const PltStub& stub);

}  // namespace xprof
