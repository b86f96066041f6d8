// Inlined frames and source lines from DWARF. It walks the units itself, so it needs no .debug_aranges.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/symbols/dwarf/compile_units.h"
#include "host/symbols/dwarf/definitions.h"
#include "host/symbols/dwarf/line_tables.h"
#include "host/symbols/dwarf/scope_reader.h"

namespace xprof {

// For one thread. Addresses are ELF addresses, and the scopes and paths that it gives last as long as it
// does.
class DebugInfo {
 public:
  // `file` and `search` must outlive this. A file without DWARF is fine. `paths` are where the binary and the
  // file lie, here and on the target; a supplement or split units are looked for from there.
  DebugInfo(const ElfFile& file, const std::vector<fs::path>& paths, const SearchPaths& search);

  bool HasUnits() const { return !units_.Roots().empty(); }
  // One point for each of the sorted addresses. Each unit that holds any is walked once.
  std::vector<DebugPoint> Describe(const std::vector<uint64_t>& addresses);
  // What Describe lacked, as in "app.dwo was not found". Empty when nothing.
  const std::string& problem() const { return problem_; }

  // These five are for an address that was described.
  std::vector<DebugLine> LinesIn(AddressRange range, uint64_t described_address);
  // The function that the source calls in the instruction whose last byte is at the address; null when
  // unknown.
  const DebugScope* CalleeAt(uint64_t described_address);
  // Null when no unit covers the address.
  const CompileUnit* UnitAt(uint64_t described_address) const;
  bool IsOptimizedAtLinkTime(uint64_t described_address) const;
  // The compiler and its flags, if `function` is known to be built without optimisation. Otherwise empty.
  std::string UnoptimizedBy(uint64_t described_address, const DebugScope* function) const;

  DefinitionIndex& definitions() { return definitions_; }

 private:
  class UnitWalk;

  CompileUnits units_;
  LineTables lines_;
  ScopeReader scopes_{units_, lines_};
  DefinitionIndex definitions_{units_, scopes_};
  std::string problem_;

  std::unordered_map<uint64_t, const CompileUnit*> unit_of_address_;
  std::unordered_map<uint64_t, Dwarf_Die> call_sites_;  // By the address of the call's last byte.
};

}  // namespace xprof
