// Where the functions without unwind data are, as far as a binary's symbols tell.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "target/elf/elf_layout.h"
#include "target/unwind/address_range.h"
#include "target/unwind/unwind_data.h"

namespace xprof {

struct KnownFunction {
  AddressRange range;         // Link-time addresses. Empty when no function is known there.
  bool is_end_exact = false;  // If not, the function may end sooner.
};

class FunctionSymbols {
 public:
  // Reads .symtab, or else .dynsym.
  explicit FunctionSymbols(const UnwindData& data);

  KnownFunction Around(uint64_t link_address) const;
  size_t MemoryBytes() const { return functions_.capacity() * sizeof(KnownFunction); }

 private:
  void ReadTable(const UnwindData& data, const ElfSectionHeader& table);
  void AddUnlessCovered(const UnwindData& data, const ElfSymbol& symbol);

  std::vector<KnownFunction> functions_;  // In address order.
};

}  // namespace xprof
