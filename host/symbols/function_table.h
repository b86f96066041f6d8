// Which function of a binary an address lies in, by its symbols and its unwind entries.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/symbols/elf_file.h"
#include "target/unwind/cfi_table.h"

namespace xprof {

struct FunctionExtent {
  AddressRange range;
  std::string name;        // The linker's, without a clone's suffix. Empty when no symbol covers the address.
  uint64_t own_start = 0;  // For a clone, the start of the function that it was made from.
};

class FunctionTable {
 public:
  // `with_symbols` are further files that describe the binary. All must outlive the table.
  FunctionTable(const ElfFile& binary, const std::vector<const ElfFile*>& with_symbols);

  // Never gives a neighbour's name.
  FunctionExtent Find(uint64_t address);
  bool HasNameStartingWith(std::string_view prefix) const;

 private:
  struct Symbol {
    uint64_t start;
    uint64_t size;
    const char* name;
    uint32_t unit;  // Tells apart local symbols of different source files; zero for a global one.
  };

  void ReadSymbols(const ElfFile& file, uint32_t type);
  AddressRange UnwindExtent(uint64_t address);
  uint64_t StartOfOriginal(const Symbol& clone, const std::string& name);

  const ElfFile& binary_;
  std::vector<Symbol> symbols_;
  uint32_t unit_count_ = 0;
  std::unordered_map<uint64_t, std::string> plt_names_;
  // Made on first need.
  std::vector<CfiTable> unwind_tables_;
  bool has_read_unwind_tables_ = false;
  std::unordered_multimap<std::string_view, const Symbol*> by_name_;
};

}  // namespace xprof
