// Which function of a binary an address lies in, by its symbols and its unwind entries.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/symbols/elf/elf_file.h"
#include "target/unwind/cfi_table.h"

namespace xprof {

struct FunctionExtent {
  AddressRange range;
  std::string name;        // The linker's, without a clone's suffix. Empty when no symbol covers the address.
  uint64_t own_start = 0;  // For a clone, the start of the function that it was made from.
};

// One of the names that a function's address has.
struct SharedName {
  std::string name;  // Without a version or a clone's suffix.
  bool is_local = false;
  bool is_weak = false;
  bool has_version = false;
};

class FunctionTable {
 public:
  // `debug` may be null. Both files must outlive the table.
  FunctionTable(const ElfFile& binary, const ElfFile* debug);

  // Never gives a neighbour's name.
  FunctionExtent Find(uint64_t address);
  bool HasNameStartingWith(std::string_view prefix) const;
  // The names of the functions of one size that start here, each once.
  std::vector<SharedName> NamesAt(uint64_t start) const;
  // The names of the functions that consist of a jump to the address.
  std::vector<std::string> JumpsTo(uint64_t target);

 private:
  struct Symbol {
    uint64_t start;
    uint64_t size;
    const char* name;
    uint32_t unit;  // Tells apart local symbols of different source files; zero for a global one.
    bool is_weak;
  };

  void ReadSymbols(const ElfFile& file, uint32_t type);
  AddressRange UnwindExtent(uint64_t address);
  uint64_t StartOfOriginal(const Symbol& clone, const std::string& name);

  const ElfFile& binary_;
  std::vector<Symbol> symbols_;        // The best name for each address.
  std::vector<Symbol> other_symbols_;  // The rest, also by address.
  uint32_t unit_count_ = 0;
  std::unordered_map<uint64_t, std::string> plt_names_;
  // Made on first need.
  std::vector<CfiTable> unwind_tables_;
  bool has_read_unwind_tables_ = false;
  std::unordered_multimap<std::string_view, const Symbol*> by_name_;
  std::optional<std::multimap<uint64_t, const Symbol*>> jumps_;  // By target.
};

}  // namespace xprof
