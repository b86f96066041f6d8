// Source files and lines from DWARF's line tables.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/symbols/source_scopes.h"
#include "target/unwind/address_range.h"

namespace xprof {

// `unit` is the root entry that names the table: for a split unit, that of its skeleton.
class LineTables {
 public:
  SourcePlace PlaceAt(Dwarf_Die unit, uint64_t address);
  std::vector<DebugLine> LinesIn(Dwarf_Die unit, AddressRange range);
  // Null when the table has no such file.
  const std::string* File(Dwarf_Die unit, uint64_t index);

 private:
  struct Table {
    Dwarf_Files* files = nullptr;
    Dwarf_Lines* rows = nullptr;  // By address.
    size_t row_count = 0;
    Dwarf_Half version = 0;

    uint64_t AddressOf(size_t row) const;
    // The first at or after the address; row_count when there is none.
    size_t FirstRowFrom(uint64_t address) const;
  };

  const Table& TableOf(Dwarf_Die unit);
  SourcePlace PlaceOfRow(Dwarf_Die unit, Dwarf_Line* row);
  const std::string* Path(Dwarf_Die unit, const char* name);

  std::unordered_map<Dwarf_CU*, Table> tables_;
  std::unordered_map<const char*, std::string> paths_;  // By libdw's pointer to the name.
};

}  // namespace xprof
