#include "host/symbols/dwarf/definitions.h"

#include <dwarf.h>

#include <set>

#include "host/symbols/dwarf/dwarf_entries.h"

namespace xprof {
namespace {

// Link-time optimization refers to a function through an entry that has nothing but an abstract origin.
bool IsOnlyDeclared(Dwarf_Die die) {
  Dwarf_Die origin = Referenced(die, DW_AT_abstract_origin).value_or(die);
  return dwarf_hasattr(&origin, DW_AT_declaration) != 0;
}

}  // namespace

const Definitions& DefinitionIndex::InUnit(const CompileUnit* unit) {
  const auto [entry, is_new] = by_unit_.try_emplace(unit);
  if (is_new && unit != nullptr) Read(*unit, entry->second);
  return entry->second;
}

const Definitions& DefinitionIndex::InAllUnits() {
  if (all_) return *all_;
  Definitions& definitions = all_.emplace();
  for (const Dwarf_Die& root : units_.Roots()) Read(units_.Open(root), definitions);
  return definitions;
}

// Only a function in a section of its own can be shared between units, and that is a range of each of them.
std::vector<const DebugScope*> DefinitionIndex::StartingAt(uint64_t start) {
  // An inline function is claimed by every unit that uses it, and reading them all could take minutes.
  constexpr size_t kMostUnits = 16;
  if (roots_by_range_start_.empty()) IndexUnitsByRangeStart();

  std::vector<const DebugScope*> scopes;
  std::set<const CompileUnit*> seen;
  const auto [first, last] = roots_by_range_start_.equal_range(start);
  for (auto claim = first; claim != last && seen.size() < kMostUnits; ++claim) {
    const CompileUnit* unit = &units_.Open(claim->second);
    const bool is_new = seen.insert(unit).second;
    if (!is_new) continue;
    for (const auto& [name, definition] : InUnit(unit)) {
      if (definition.scope->start == start) scopes.push_back(definition.scope);
    }
  }
  return scopes;
}

void DefinitionIndex::IndexUnitsByRangeStart() {
  for (const Dwarf_Die& root : units_.Roots()) {
    for (const AddressRange& range : LiveRangesInMainFile(root)) {
      roots_by_range_start_.emplace(range.start, root);
    }
  }
}

void DefinitionIndex::Read(const CompileUnit& unit, Definitions& definitions) {
  // Assemblers give this language for every instruction set.
  if (NumberAttribute(unit.content(), DW_AT_language) == DW_LANG_Mips_Assembler) return;

  ForEachOwner(unit.content(), [&](Dwarf_Die die, const std::optional<Dwarf_Die>& /*around*/) {
    if (dwarf_tag(&die) != DW_TAG_subprogram || IsOnlyDeclared(die)) return;
    DebugScope& scope = scopes_.NewScope(die);
    const std::vector<AddressRange> ranges = unit.LiveRangesOf(die);
    if (!ranges.empty()) scope.start = ranges.front().start;

    const auto has = [&](unsigned attribute) { return dwarf_hasattr(&die, attribute) != 0; };
    definitions.emplace(scope.name(), Definition{.scope = &scope,
                                                 .was_compiled = has(DW_AT_low_pc) || has(DW_AT_ranges),
                                                 .is_for_inlining = has(DW_AT_inline)});
  });
}

}  // namespace xprof
