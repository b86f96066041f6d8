// Finds the call frame information of a binary, and the stretches of code that have none.
#pragma once

#include <cstdint>
#include <vector>

#include "target/base/byte_source.h"
#include "target/elf/elf_layout.h"
#include "target/unwind/address_range.h"
#include "target/unwind/cfi_table.h"

namespace xprof {

// The tables that a binary carries, .eh_frame first. A compressed one is left out: the host unpacks those.
std::vector<CfiTable> ReadCfiTables(const ByteSource& file, const ElfLayout& layout);

struct UnwindGap {
  uint64_t previous_function = 0;  // Where the function before the gap starts.
  AddressRange range;
};

// The stretch without unwind data around an address. If a table covers the address, the range does not.
UnwindGap GapAround(const std::vector<CfiTable>& tables, uint64_t link_address);

}  // namespace xprof
