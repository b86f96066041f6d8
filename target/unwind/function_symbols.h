// Where the functions without unwind data are, as far as a binary's symbols tell.
#pragma once

#include <cstdint>
#include <vector>

#include "target/elf/elf_layout.h"
#include "target/unwind/cfi_table.h"

namespace xprof {

struct KnownFunction {
  AddressRange range;         // Empty when no function is known there.
  bool is_end_exact = false;  // Else it may end sooner.
};

class FunctionSymbols {
 public:
  FunctionSymbols(const ByteSource& file, const ElfLayout& layout, const std::vector<CfiTable>& tables);

  KnownFunction Around(uint64_t link_address) const;
  size_t MemoryBytes() const { return functions_.capacity() * sizeof(KnownFunction); }

 private:
  void ReadTable(const ByteSource& file, const Elf64_Shdr& table, const ElfLayout& layout,
                 const std::vector<CfiTable>& tables);

  std::vector<KnownFunction> functions_;  // By start.
};

}  // namespace xprof
