// Names the stubs through which a binary calls other libraries, by the slot that each jumps through.
#pragma once

#include <cstdint>
#include <string>

#include "host/symbols/elf/elf_file.h"
#include "target/unwind/cfi_table.h"

namespace xprof {

struct PltStub {
  AddressRange range;  // Empty when the address is in no stub.
  uint64_t slot = 0;
};

PltStub FindPltStub(const ElfFile& binary, uint64_t address);

struct PltTarget {
  std::string name;
  uint64_t resolver = 0;  // Instead of a name, for an indirect function of the same binary.
};

PltTarget FindPltTarget(const ElfFile& binary, const PltStub& stub);

}  // namespace xprof
