// Reads the names and source places of the entries that describe functions.
#pragma once

#include <elfutils/libdw.h>

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "host/symbols/dwarf/compile_units.h"
#include "host/symbols/dwarf/line_tables.h"
#include "host/symbols/source_scopes.h"

namespace xprof {

class ScopeReader {
 public:
  // Both must outlive it.
  ScopeReader(const CompileUnits& units, LineTables& lines) : units_(units), lines_(lines) {}

  // A scope with the entry's names and its declaration. It lasts as long as this object.
  DebugScope& NewScope(Dwarf_Die die);
  // Where an inlined copy was called.
  SourcePlace PlaceOfCall(Dwarf_Die inlined);

 private:
  std::string QualifiedName(Dwarf_Die die);
  std::optional<Dwarf_Die> OwnerOf(Dwarf_Die die);
  void IndexOwnersIn(Dwarf_CU* unit);
  SourcePlace PlaceInAttributes(Dwarf_Die die, unsigned file_attribute, unsigned line_attribute);

  const CompileUnits& units_;
  LineTables& lines_;
  std::deque<DebugScope> scopes_;
  // A DWARF entry has no link to its parent. So this holds the namespace, type or function around each entry
  // of the indexed units, by the entry's place in memory.
  std::unordered_map<const void*, Dwarf_Die> owners_;
  std::unordered_set<Dwarf_CU*> indexed_units_;
};

}  // namespace xprof
