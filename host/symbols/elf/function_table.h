// Which function of a binary an ELF address lies in, by the binary's symbols, its unwind entries and its
// code.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "host/symbols/elf/elf_file.h"
#include "host/symbols/elf/plt.h"
#include "target/arch/host.h"
#include "target/unwind/address_range.h"
#include "target/unwind/cfi_table.h"

namespace xprof {

// A clone is a part or a variant of a function that the compiler has given a symbol of its own, such as
// f.cold.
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

// For one thread, since it builds its indexes on first need.
class FunctionTable {
 public:
  // `debug` may be null. Both files must outlive the table.
  FunctionTable(const ElfFile& binary, const ElfFile* debug);

  // Never gives a neighbour's name.
  FunctionExtent Find(uint64_t address);
  // The function whose address the loader puts into the pointer at `slot`. Empty when unknown.
  std::string NameBehindSlot(uint64_t slot);
  bool HasNameStartingWith(std::string_view prefix) const;
  // The names of the functions of one size that start here, each once.
  std::vector<SharedName> NamesAt(uint64_t start) const;
  // The names of the functions that consist of a jump to the address.
  std::vector<std::string> JumpsTo(uint64_t target);

 private:
  struct Symbol {
    static constexpr uint32_t kGlobal = 0;

    uint64_t start;
    uint64_t size;
    const char* name;  // In the file's string table.
    uint32_t unit;     // Tells apart the local symbols of different source files; else kGlobal.
    bool is_weak;
  };

  void ReadSymbols(const ElfFile& file, uint32_t section_type);
  void KeepBestNameOfEachAddress();
  void IndexLoneJumps();
  // Null when no function starts there.
  const Symbol* SymbolAt(uint64_t start) const;
  FunctionExtent ExtentOfSymbol(const Symbol& symbol, uint64_t end);
  FunctionExtent ExtentOfStub(const PltStub& stub);
  const CfiTable::Entry* FindUnwindEntry(uint64_t address);
  AddressRange UnwindExtent(uint64_t address);
  AddressRange FunctionInGap(AddressRange gap, uint64_t address);
  uint64_t StartOfOriginal(const Symbol& clone, const std::string& name);

  const ElfFile& binary_;
  const HostArch& arch_;
  std::vector<Symbol> symbols_;        // The best name for each address, by address.
  std::vector<Symbol> other_symbols_;  // The rest, also by address.
  uint32_t unit_count_ = 0;

  // Made on first need.
  std::optional<SlotTable> slots_;
  std::unordered_map<uint64_t, std::string> stub_names_;  // By start.
  std::optional<std::vector<CfiTable>> unwind_tables_;
  std::unordered_multimap<std::string_view, const Symbol*> by_stem_;    // By the name up to any '.' or '@'.
  std::multimap<uint64_t, const Symbol*> lone_jumps_;                   // By target.
  std::unordered_map<uint64_t, std::vector<uint64_t>> starts_in_gaps_;  // By the gap's start.
  bool has_indexed_lone_jumps_ = false;
};

}  // namespace xprof
