// Names, lines and inlined frames of a Go program that has no DWARF, from the runtime's own table.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "host/symbols/go/go_table.h"
#include "host/symbols/source_scopes.h"
#include "target/unwind/address_range.h"

namespace xprof {

// For one thread. The scopes and paths that it gives last as long as it does.
class GoSymbols {
 public:
  struct Description {
    AddressRange function;
    DebugPoint point;
  };

  // Null unless the binary has such a table. The binary must outlive it.
  static std::unique_ptr<GoSymbols> Open(const ElfFile& binary);
  explicit GoSymbols(std::unique_ptr<GoTable> table) : table_(std::move(table)) {}

  // Nothing outside Go's code, as in the C of a cgo program.
  std::optional<Description> Describe(uint64_t address);
  // `range` lies within one function.
  std::vector<DebugLine> LinesIn(AddressRange range);

 private:
  // `file` and `line` are values of the function's tables.
  SourcePlace MakePlace(const GoTable::Function& function, int32_t file, int32_t line);
  SourcePlace PlaceAt(const GoTable::Function& function, uint64_t address);
  DebugScope& NewScope(uint32_t name, const std::string* file);

  const std::unique_ptr<GoTable> table_;
  std::set<std::string> files_;
  std::deque<DebugScope> scopes_;
};

}  // namespace xprof
