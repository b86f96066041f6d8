// Inline chains and source lines from DWARF. Walks the units itself, so it needs no .debug_aranges.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "host/symbols/debug_files/debug_file.h"
#include "host/symbols/dwarf/line_tables.h"
#include "host/symbols/dwarf/split_files.h"

namespace xprof {

// A function that the source defines, whether or not it has code of its own in the binary.
struct Definition {
  const DebugScope* scope = nullptr;  // Its start is zero when the linker dropped the code.
  bool was_compiled = false;          // Else the compiler made no code for this entry.
  bool is_for_inlining = false;
};

// By linkage name, or by qualified name for those that have none.
using Definitions = std::unordered_multimap<std::string, Definition>;

class DebugInfo {
 public:
  // `file` and `search` must outlive this. A file without DWARF is fine. `paths` are where the binary and the
  // file lie, here and on the target; a supplement or split units are looked for from there.
  DebugInfo(const ElfFile& file, const std::vector<fs::path>& paths, const SearchPaths& search);

  // One point for each of the sorted addresses. Each unit that holds any is walked once.
  std::vector<DebugPoint> Describe(const std::vector<uint64_t>& addresses);
  // What Describe lacked, as in "app.dwo was not found". Empty when nothing.
  const std::string& problem() const { return problem_; }

  // The rest is for addresses that were described.
  std::vector<DebugLine> LinesIn(AddressRange range, uint64_t described_address);
  // The function that the source calls in the instruction that ends after the address; null when unknown.
  const DebugScope* CalleeAt(uint64_t described_address);
  // Empty for a unit in assembly language, whose entries are only its labels.
  const Definitions& DefinitionsBeside(uint64_t described_address);
  const Definitions& AllDefinitions();
  // Those whose code starts at the address, in the first units that claim it.
  std::vector<const DebugScope*> DefinitionsAt(uint64_t start);
  bool IsOptimizedAtLinkTime(uint64_t described_address) const;

 private:
  struct Unit {
    Dwarf_Die root;  // In the main file.
    std::unique_ptr<SplitUnit> split;
    bool lacks_split = false;

    Dwarf_Die content() const { return split ? split->root() : root; }
  };
  class UnitWalk;

  std::vector<Dwarf_Die> CompileUnits() const;
  const Unit& OpenUnit(Dwarf_Die root);
  const Definitions& DefinitionsOf(const Unit* unit);
  void AddDefinitions(const Unit& unit, Definitions& definitions);
  // With its names and its declaration.
  DebugScope& NewScope(Dwarf_Die die);
  std::string QualifiedName(Dwarf_Die die);
  std::optional<Dwarf_Die> OwnerOf(Dwarf_Die die);
  SourcePlace PlaceInAttributes(Dwarf_Die die, unsigned file_attribute, unsigned line_attribute);

  const ElfFile& file_;
  Supplement supplement_;
  std::unique_ptr<DwarfView> supplement_view_;
  DwarfView view_;
  SplitFiles split_files_;
  std::unordered_map<Dwarf_CU*, Unit> units_;
  std::unordered_map<Dwarf_CU*, Dwarf_Die> skeletons_;  // By split unit.
  LineTables lines_;
  std::string problem_;

  std::deque<DebugScope> scopes_;
  std::unordered_map<uint64_t, const Unit*> unit_of_address_;
  std::unordered_map<uint64_t, Dwarf_Die> call_sites_;  // By the address of the call's last byte.
  // The namespace, type or function around each entry of the units that are indexed.
  std::unordered_map<const void*, Dwarf_Die> owners_;
  std::unordered_set<Dwarf_CU*> indexed_units_;
  std::unordered_map<const Unit*, Definitions> definitions_;
  std::optional<Definitions> all_definitions_;
  std::multimap<uint64_t, Dwarf_Die> units_by_range_start_;
};

}  // namespace xprof
