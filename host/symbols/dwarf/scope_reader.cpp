#include "host/symbols/dwarf/scope_reader.h"

#include <dwarf.h>

#include "host/symbols/dwarf/dwarf_entries.h"
#include "host/symbols/names/names.h"

namespace xprof {
namespace {

std::string NameOfOwner(Dwarf_Die owner) {
  if (const char* name = TextAttribute(owner, DW_AT_name)) return name;
  return dwarf_tag(&owner) == DW_TAG_namespace ? "(anonymous namespace)" : "{lambda}";
}

}  // namespace

DebugScope& ScopeReader::NewScope(Dwarf_Die die) {
  DebugScope& scope = scopes_.emplace_back();
  scope.declaration = PlaceInAttributes(die, DW_AT_decl_file, DW_AT_decl_line);
  const char* linkage_name = TextAttribute(die, DW_AT_linkage_name);
  if (linkage_name == nullptr) linkage_name = TextAttribute(die, DW_AT_MIPS_linkage_name);
  // In C the linkage name is an assembler label, such as __GI_memcpy.
  if (linkage_name != nullptr && IsMangled(linkage_name)) {
    scope.linkage_name = linkage_name;
  } else {
    scope.qualified_name = QualifiedName(die);
  }
  return scope;
}

SourcePlace ScopeReader::PlaceOfCall(Dwarf_Die inlined) {
  return PlaceInAttributes(inlined, DW_AT_call_file, DW_AT_call_line);
}

std::string ScopeReader::QualifiedName(Dwarf_Die die) {
  constexpr int kMaxOwners = 64;  // Damaged data may put an entry inside itself.
  const char* own_name = TextAttribute(die, DW_AT_name);
  if (own_name == nullptr) return {};

  std::string name = own_name;
  std::optional<Dwarf_Die> owner = OwnerOf(DeclarationOf(die));
  for (int depth = 0; owner && depth < kMaxOwners; ++depth) {
    name.insert(0, NameOfOwner(*owner) + "::");
    owner = OwnerOf(DeclarationOf(*owner));
  }
  return name;
}

// Any unit may be needed here: dwz and link-time optimization put a declaration into another unit than its
// code.
std::optional<Dwarf_Die> ScopeReader::OwnerOf(Dwarf_Die die) {
  const bool is_new_unit = indexed_units_.insert(die.cu).second;
  if (is_new_unit) IndexOwnersIn(die.cu);
  const auto found = owners_.find(die.addr);
  if (found == owners_.end()) return std::nullopt;
  return found->second;
}

void ScopeReader::IndexOwnersIn(Dwarf_CU* unit) {
  const std::optional<Dwarf_Die> root = RootOf(unit);
  if (!root) return;
  ForEachOwner(*root, [this](Dwarf_Die die, const std::optional<Dwarf_Die>& around) {
    if (around) owners_.emplace(die.addr, *around);
  });
}

SourcePlace ScopeReader::PlaceInAttributes(Dwarf_Die die, unsigned file_attribute, unsigned line_attribute) {
  SourcePlace place{.line = static_cast<uint32_t>(NumberAttribute(die, line_attribute).value_or(0))};
  std::optional<Dwarf_Attribute> file = InheritedAttribute(die, file_attribute);
  Dwarf_Word index = 0;
  if (!file || dwarf_formudata(&*file, &index) != 0) return place;

  // The index counts in the table of the unit that has the attribute, which need not be the entry's own.
  const std::optional<Dwarf_Die> unit = units_.RootWithLineTable(file->cu);
  if (unit) place.file = lines_.File(*unit, index);
  return place;
}

}  // namespace xprof
