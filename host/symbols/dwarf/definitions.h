// The functions that the source defines, whether or not they have code of their own in the binary. They tell
// folded functions from aliases.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/symbols/dwarf/compile_units.h"
#include "host/symbols/dwarf/scope_reader.h"

namespace xprof {

struct Definition {
  const DebugScope* scope = nullptr;  // Its start is zero when the linker dropped the code.
  bool was_compiled = false;          // Else the compiler made no code for this entry.
  bool is_for_inlining = false;
};

// By linkage name, or by qualified name for those that have none.
using Definitions = std::unordered_multimap<std::string, Definition>;

// It reads a unit only when asked for it, since most binaries have no folded function that is sampled.
class DefinitionIndex {
 public:
  // Both must outlive it.
  DefinitionIndex(CompileUnits& units, ScopeReader& scopes) : units_(units), scopes_(scopes) {}

  // Empty for a null unit, and for one in assembly language, whose entries are only its labels.
  const Definitions& InUnit(const CompileUnit* unit);
  const Definitions& InAllUnits();
  // Those whose code starts at the address, in the first units that claim it.
  std::vector<const DebugScope*> StartingAt(uint64_t start);

 private:
  void Read(const CompileUnit& unit, Definitions& definitions);
  void IndexUnitsByRangeStart();

  CompileUnits& units_;
  ScopeReader& scopes_;
  std::unordered_map<const CompileUnit*, Definitions> by_unit_;
  std::optional<Definitions> all_;
  std::multimap<uint64_t, Dwarf_Die> roots_by_range_start_;
};

}  // namespace xprof
