#include "host/symbols/dwarf/debug_info.h"

#include <dwarf.h>

#include <algorithm>
#include <functional>
#include <set>

#include "host/symbols/dwarf/dwarf_entries.h"
#include "host/symbols/names/names.h"

namespace xprof {
namespace {

std::vector<AddressRange> RangesInMainFile(Dwarf_Die die) {
  std::vector<AddressRange> ranges;
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  ptrdiff_t next = dwarf_ranges(&die, 0, &base, &start, &end);
  while (next > 0) {
    ranges.push_back({start, end});
    next = dwarf_ranges(&die, next, &base, &start, &end);
  }
  return ranges;
}

// `split` is null for an entry of the main file.
std::vector<AddressRange> LiveRanges(Dwarf_Die die, const SplitUnit* split) {
  std::vector<AddressRange> ranges = split != nullptr ? split->RangesOf(die) : RangesInMainFile(die);
  // A linker moves the code that it discards to address 0 or 1.
  std::erase_if(ranges, [](const AddressRange& range) { return range.start <= 1; });
  return ranges;
}

// The indexes of those of the sorted addresses that lie in the ranges.
std::vector<size_t> CoveredIndexes(const std::vector<AddressRange>& ranges,
                                   const std::vector<uint64_t>& addresses) {
  std::vector<size_t> indexes;
  for (const AddressRange& range : ranges) {
    for (auto at = std::ranges::lower_bound(addresses, range.start); at != addresses.end() && *at < range.end;
         ++at) {
      indexes.push_back(static_cast<size_t>(at - addresses.begin()));
    }
  }
  return indexes;
}

// The units that .debug_aranges names for the addresses. Empty unless it knows them all, since not every
// compiler adds to it.
std::set<Dwarf_Off> UnitsByIndex(Dwarf* dwarf, const std::vector<uint64_t>& addresses) {
  std::set<Dwarf_Off> units;
  Dwarf_Aranges* index = nullptr;
  if (dwarf_getaranges(dwarf, &index, nullptr) != 0) return {};
  for (const uint64_t address : addresses) {
    Dwarf_Off unit = 0;
    if (dwarf_getarangeinfo(dwarf_getarange_addr(index, address), nullptr, nullptr, &unit) != 0) return {};
    units.insert(unit);
  }
  return units;
}

bool IsBlockTag(int tag) {
  return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

// Even a function that holds no address may hold a nested function that does.
bool IsOwnerTag(int tag) {
  return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
         tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

// Visits each function, type and namespace of a unit, with the one around it, which is null at the top.
void ForEachOwner(Dwarf_Die root, const std::function<void(Dwarf_Die die, Dwarf_Die around)>& visit) {
  std::vector<std::pair<Dwarf_Die, Dwarf_Die>> pending;
  if (Dwarf_Die child; dwarf_child(&root, &child) == 0) pending.emplace_back(child, Dwarf_Die{});
  while (!pending.empty()) {
    auto [die, around] = pending.back();
    if (dwarf_siblingof(&die, &pending.back().first) != 0) pending.pop_back();
    const int tag = dwarf_tag(&die);
    if (IsOwnerTag(tag)) {
      visit(die, around);
      around = die;
    } else if (!IsBlockTag(tag)) {
      continue;
    }
    if (Dwarf_Die child; dwarf_child(&die, &child) == 0) pending.emplace_back(child, around);
  }
}

// Link-time optimization refers to a function through an entry that has nothing but an abstract origin.
bool IsOnlyDeclared(Dwarf_Die die) {
  Dwarf_Die origin = Referenced(die, DW_AT_abstract_origin).value_or(die);
  return dwarf_hasattr(&origin, DW_AT_declaration) != 0;
}

// Where the call returns to; zero when the entry does not say.
uint64_t ReturnAddressOf(Dwarf_Die call_site) {
  const unsigned name = dwarf_tag(&call_site) == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc;
  Dwarf_Attribute attribute;
  Dwarf_Addr address = 0;
  dwarf_formaddr(dwarf_attr(&call_site, name, &attribute), &address);
  return address;
}

}  // namespace

// Gives the points their scopes, in one pass over a unit.
class DebugInfo::UnitWalk {
 public:
  UnitWalk(DebugInfo& info, const Unit& unit, const std::vector<uint64_t>& addresses,
           std::vector<DebugPoint>& points)
      : info_(info), unit_(unit), addresses_(addresses), points_(points) {}

  void Run() {
    Descend(unit_.content(), nullptr);
    while (!pending_.empty()) {
      Level level = pending_.back();
      if (dwarf_siblingof(&level.die, &pending_.back().die) != 0) pending_.pop_back();
      Visit(level.die, level.scope);
    }
  }

 private:
  struct Level {
    Dwarf_Die die;
    const DebugScope* scope;  // Null outside the functions that hold an address.
  };

  void Descend(Dwarf_Die parent, const DebugScope* scope) {
    if (Dwarf_Die child; dwarf_child(&parent, &child) == 0) pending_.push_back({child, scope});
  }

  void Visit(Dwarf_Die die, const DebugScope* around) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram) {
      Descend(die, Enter(die, nullptr));
    } else if (IsOwnerTag(tag)) {
      Descend(die, nullptr);
    } else if (IsBlockTag(tag)) {
      Descend(die, around);
    } else if (around != nullptr && tag == DW_TAG_inlined_subroutine) {
      if (const DebugScope* scope = Enter(die, around)) Descend(die, scope);
    } else if (around != nullptr && (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)) {
      const uint64_t address = ReturnAddressOf(die) - 1;
      if (std::ranges::binary_search(addresses_, address)) info_.call_sites_.emplace(address, die);
    }
  }

  // Null when the entry covers none of the addresses.
  const DebugScope* Enter(Dwarf_Die die, const DebugScope* caller) {
    const std::vector<AddressRange> ranges = LiveRanges(die, unit_.split.get());
    const std::vector<size_t> covered = CoveredIndexes(ranges, addresses_);
    if (covered.empty()) return nullptr;
    DebugScope& scope = info_.NewScope(die);
    scope.caller = caller;
    scope.start = ranges.front().start;
    if (caller != nullptr) scope.call = info_.PlaceInAttributes(die, DW_AT_call_file, DW_AT_call_line);
    for (const size_t index : covered) points_[index].scope = &scope;
    return &scope;
  }

  DebugInfo& info_;
  const Unit& unit_;
  const std::vector<uint64_t>& addresses_;
  std::vector<DebugPoint>& points_;
  std::vector<Level> pending_;
};

DebugInfo::DebugInfo(const ElfFile& file, const std::vector<fs::path>& paths, const SearchPaths& search)
    : file_(file),
      supplement_(FindSupplement(file, paths, search)),
      view_(file, ReadDwarfSections(file)),
      split_files_(paths, search) {
  if (supplement_.file) {
    supplement_view_ = std::make_unique<DwarfView>(*supplement_.file, ReadDwarfSections(*supplement_.file));
    if (view_.dwarf() != nullptr) dwarf_setalt(view_.dwarf(), supplement_view_->dwarf());
  } else if (!supplement_.link.empty()) {
    problem_ = "its dwz supplement " + supplement_.link + " was not found, or is of another build";
  }
  for (const char* name : {".debug_info", ".debug_abbrev", ".debug_line", ".debug_str"}) {
    if (file.IsDamaged(name)) problem_ = std::string("its section ") + name + " cannot be unpacked";
    if (supplement_.file && supplement_.file->IsDamaged(name))
      problem_ = "its dwz supplement " + supplement_.link + " cannot be unpacked";
  }
}

std::vector<Dwarf_Die> DebugInfo::CompileUnits() const {
  std::vector<Dwarf_Die> roots;
  Dwarf_CU* next = nullptr;
  Dwarf_Die root;
  uint8_t type = 0;
  while (dwarf_get_units(view_.dwarf(), next, &next, nullptr, &type, &root, nullptr) == 0) {
    // libdw takes a DWARF 4 skeleton that has children for a split unit.
    if (type == DW_UT_compile || type == DW_UT_skeleton || type == DW_UT_split_compile) roots.push_back(root);
  }
  return roots;
}

const DebugInfo::Unit& DebugInfo::OpenUnit(Dwarf_Die root) {
  const auto [entry, is_new] = units_.try_emplace(root.cu, Unit{root});
  Unit& unit = entry->second;
  if (!is_new || DwoNameOf(root) == nullptr) return unit;
  unit.split = split_files_.Find({file_, view_, root});
  unit.lacks_split = !unit.split;
  if (unit.split) skeletons_.emplace(unit.split->root().cu, root);
  return unit;
}

std::vector<DebugPoint> DebugInfo::Describe(const std::vector<uint64_t>& addresses) {
  std::vector<DebugPoint> points(addresses.size());
  const std::set<Dwarf_Off> indexed = UnitsByIndex(view_.dwarf(), addresses);
  for (Dwarf_Die& root : CompileUnits()) {
    if (!indexed.empty() && !indexed.contains(dwarf_dieoffset(&root))) continue;
    std::vector<size_t> covered = CoveredIndexes(LiveRanges(root, nullptr), addresses);
    // Several units may claim one copy of an inline function; the linker kept the first's.
    std::erase_if(covered, [&](size_t index) { return unit_of_address_.contains(addresses[index]); });
    if (covered.empty()) continue;
    const Unit& unit = OpenUnit(root);
    for (const size_t index : covered) {
      unit_of_address_.emplace(addresses[index], &unit);
      points[index].place = lines_.PlaceAt(root, addresses[index]);
    }
    UnitWalk(*this, unit, addresses, points).Run();
    if (unit.lacks_split && problem_.empty()) {
      problem_ = "neither " + fs::path(DwoNameOf(root)).filename().string() +
                 " nor a .dwp file of this build was found";
    }
  }
  return points;
}

std::vector<DebugLine> DebugInfo::LinesIn(AddressRange range, uint64_t described_address) {
  const auto found = unit_of_address_.find(described_address);
  if (found == unit_of_address_.end()) return {};
  return lines_.LinesIn(found->second->root, range);
}

const DebugScope* DebugInfo::CalleeAt(uint64_t described_address) {
  const auto found = call_sites_.find(described_address);
  if (found == call_sites_.end()) return nullptr;
  std::optional<Dwarf_Die> callee = Referenced(found->second, DW_AT_call_origin);
  if (!callee) callee = Referenced(found->second, DW_AT_abstract_origin);  // GNU's form, before DWARF 5.
  return callee ? &NewScope(*callee) : nullptr;
}

const Definitions& DebugInfo::DefinitionsBeside(uint64_t described_address) {
  const auto found = unit_of_address_.find(described_address);
  return DefinitionsOf(found != unit_of_address_.end() ? found->second : nullptr);
}

const Definitions& DebugInfo::DefinitionsOf(const Unit* unit) {
  const auto [entry, is_new] = definitions_.try_emplace(unit);
  if (is_new && unit != nullptr) AddDefinitions(*unit, entry->second);
  return entry->second;
}

const Definitions& DebugInfo::AllDefinitions() {
  if (all_definitions_) return *all_definitions_;
  Definitions& definitions = all_definitions_.emplace();
  for (const Dwarf_Die& root : CompileUnits()) AddDefinitions(OpenUnit(root), definitions);
  return definitions;
}

// Only a function in a section of its own can be shared between units, and that is a range of each of them.
std::vector<const DebugScope*> DebugInfo::DefinitionsAt(uint64_t start) {
  if (units_by_range_start_.empty()) {
    for (const Dwarf_Die& root : CompileUnits()) {
      for (const AddressRange& range : LiveRanges(root, nullptr))
        units_by_range_start_.emplace(range.start, root);
    }
  }
  std::vector<const DebugScope*> scopes;
  std::set<const Unit*> seen;
  const auto [first, last] = units_by_range_start_.equal_range(start);
  // An inline function is claimed by every unit that uses it, and reading them all could take minutes.
  constexpr size_t kMostUnits = 16;
  for (auto claim = first; claim != last && seen.size() < kMostUnits; ++claim) {
    const Unit* unit = &OpenUnit(claim->second);
    if (!seen.insert(unit).second) continue;
    for (const auto& [name, definition] : DefinitionsOf(unit)) {
      if (definition.scope->start == start) scopes.push_back(definition.scope);
    }
  }
  return scopes;
}

// GCC gives this name to the units that it makes while linking.
bool DebugInfo::IsOptimizedAtLinkTime(uint64_t described_address) const {
  const auto found = unit_of_address_.find(described_address);
  if (found == unit_of_address_.end()) return false;
  const char* name = TextAttribute(found->second->content(), DW_AT_name);
  return name != nullptr && std::string_view(name) == "<artificial>";
}

void DebugInfo::AddDefinitions(const Unit& unit, Definitions& definitions) {
  if (NumberAttribute(unit.content(), DW_AT_language) == DW_LANG_Mips_Assembler) return;
  ForEachOwner(unit.content(), [&](Dwarf_Die die, Dwarf_Die /*around*/) {
    if (dwarf_tag(&die) != DW_TAG_subprogram || IsOnlyDeclared(die)) return;
    DebugScope& scope = NewScope(die);
    const std::vector<AddressRange> ranges = LiveRanges(die, unit.split.get());
    if (!ranges.empty()) scope.start = ranges.front().start;
    const bool was_compiled =
        dwarf_hasattr(&die, DW_AT_low_pc) != 0 || dwarf_hasattr(&die, DW_AT_ranges) != 0;
    const bool is_for_inlining = dwarf_hasattr(&die, DW_AT_inline) != 0;
    definitions.emplace(scope.name(), Definition{&scope, was_compiled, is_for_inlining});
  });
}

DebugScope& DebugInfo::NewScope(Dwarf_Die die) {
  DebugScope& scope = scopes_.emplace_back();
  scope.declaration = PlaceInAttributes(die, DW_AT_decl_file, DW_AT_decl_line);
  const char* linkage_name = TextAttribute(die, DW_AT_linkage_name);
  if (linkage_name == nullptr) linkage_name = TextAttribute(die, DW_AT_MIPS_linkage_name);
  // In C it is an assembler label, such as __GI_memcpy.
  if (linkage_name != nullptr && IsMangled(linkage_name)) {
    scope.linkage_name = linkage_name;
  } else {
    scope.qualified_name = QualifiedName(die);
  }
  return scope;
}

std::string DebugInfo::QualifiedName(Dwarf_Die die) {
  constexpr int kMaxOwners = 64;
  const char* own_name = TextAttribute(die, DW_AT_name);
  if (own_name == nullptr) return {};
  std::string name = own_name;
  std::optional<Dwarf_Die> owner = OwnerOf(DeclarationOf(die));
  for (int depth = 0; owner && depth < kMaxOwners; ++depth) {
    const char* part = TextAttribute(*owner, DW_AT_name);
    if (part == nullptr) part = dwarf_tag(&*owner) == DW_TAG_namespace ? "(anonymous namespace)" : "{lambda}";
    name.insert(0, std::string(part) + "::");
    owner = OwnerOf(DeclarationOf(*owner));
  }
  return name;
}

// dwz and link-time optimization put a declaration into another unit than its code.
std::optional<Dwarf_Die> DebugInfo::OwnerOf(Dwarf_Die die) {
  const std::optional<Dwarf_Die> root = indexed_units_.insert(die.cu).second ? RootOf(die.cu) : std::nullopt;
  if (root) {
    ForEachOwner(*root, [this](Dwarf_Die owned, Dwarf_Die around) {
      if (around.addr != nullptr) owners_.emplace(owned.addr, around);
    });
  }
  const auto found = owners_.find(die.addr);
  if (found == owners_.end()) return std::nullopt;
  return found->second;
}

SourcePlace DebugInfo::PlaceInAttributes(Dwarf_Die die, unsigned file_attribute, unsigned line_attribute) {
  SourcePlace place{nullptr, static_cast<uint32_t>(NumberAttribute(die, line_attribute).value_or(0))};
  std::optional<Dwarf_Attribute> file = InheritedAttribute(die, file_attribute);
  Dwarf_Word index = 0;
  if (!file || dwarf_formudata(&*file, &index) != 0) return place;
  const auto skeleton = skeletons_.find(file->cu);
  const std::optional<Dwarf_Die> unit = skeleton != skeletons_.end() ? skeleton->second : RootOf(file->cu);
  if (unit) place.file = lines_.File(*unit, index);
  return place;
}

}  // namespace xprof
