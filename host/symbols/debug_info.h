// Inline chains and source lines from DWARF. Walks the units itself, so it needs no .debug_aranges.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/base/handle.h"
#include "target/unwind/cfi_table.h"

namespace xprof {

struct SourcePlace {
  const std::string* file = nullptr;  // Null when unknown. Owned by the DebugInfo.
  uint32_t line = 0;
};

// A function, or one inlined copy of a function.
struct DebugScope {
  const DebugScope* caller = nullptr;  // What it is inlined into.
  SourcePlace call;
  std::string linkage_name;
  std::string qualified_name;
  SourcePlace declaration;
  uint64_t start = 0;
};

struct DebugPoint {
  const DebugScope* scope = nullptr;  // The innermost.
  SourcePlace place;
};

struct DebugLine {
  uint64_t address;
  SourcePlace place;
};

class DebugInfo {
 public:
  // `elf` must outlive this. A file without DWARF is fine.
  explicit DebugInfo(Elf* elf);

  // One point for each of the sorted addresses. Each unit that holds any is walked once.
  std::vector<DebugPoint> Describe(const std::vector<uint64_t>& addresses);
  // For code around an address that was described.
  std::vector<DebugLine> LinesIn(AddressRange range, uint64_t described_address);

 private:
  class UnitWalk;

  const std::string* Path(Dwarf_Die* unit, const char* name);
  SourcePlace PlaceOfLine(Dwarf_Die* unit, Dwarf_Line* line);
  SourcePlace PlaceInAttributes(Dwarf_Die* die, unsigned file_attribute, unsigned line_attribute);

  Handle<Dwarf, dwarf_end> dwarf_;
  std::deque<DebugScope> scopes_;
  std::unordered_map<const char*, std::string> paths_;
  std::unordered_map<uint64_t, Dwarf_Die> unit_of_address_;
};

}  // namespace xprof
