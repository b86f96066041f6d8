#include "host/symbols/dwarf/dwarf_entries.h"

#include <dwarf.h>

namespace xprof {
namespace {

constexpr int kMaxEntryLinks = 16;  // Damaged data may link entries in a circle.

std::optional<Dwarf_Die> OriginOrSpecification(Dwarf_Die die) {
  const std::optional<Dwarf_Die> origin = Referenced(die, DW_AT_abstract_origin);
  return origin ? origin : Referenced(die, DW_AT_specification);
}

}  // namespace

std::optional<Dwarf_Die> Referenced(Dwarf_Die die, unsigned attribute_name) {
  Dwarf_Attribute attribute;
  if (dwarf_attr(&die, attribute_name, &attribute) == nullptr) return std::nullopt;
  // elfutils 0.188 looks DWARF 5's references to a supplement up in the main file. GNU's form means the same.
  if (attribute.form == DW_FORM_ref_sup4 || attribute.form == DW_FORM_ref_sup8) {
    attribute.form = DW_FORM_GNU_ref_alt;
  }
  Dwarf_Die target;
  if (dwarf_formref_die(&attribute, &target) == nullptr) return std::nullopt;
  return target;
}

Dwarf_Die DeclarationOf(Dwarf_Die die) {
  for (int link = 0; link < kMaxEntryLinks; ++link) {
    const std::optional<Dwarf_Die> next = OriginOrSpecification(die);
    if (!next) break;
    die = *next;
  }
  return die;
}

std::optional<Dwarf_Attribute> InheritedAttribute(Dwarf_Die die, unsigned name) {
  for (int link = 0; link < kMaxEntryLinks; ++link) {
    Dwarf_Attribute attribute;
    if (dwarf_attr(&die, name, &attribute) != nullptr) return attribute;
    const std::optional<Dwarf_Die> next = OriginOrSpecification(die);
    if (!next) break;
    die = *next;
  }
  return std::nullopt;
}

const char* TextAttribute(Dwarf_Die die, unsigned name) {
  std::optional<Dwarf_Attribute> attribute = InheritedAttribute(die, name);
  return attribute ? dwarf_formstring(&*attribute) : nullptr;
}

std::optional<uint64_t> NumberAttribute(Dwarf_Die die, unsigned name) {
  std::optional<Dwarf_Attribute> attribute = InheritedAttribute(die, name);
  Dwarf_Word number = 0;
  if (!attribute || dwarf_formudata(&*attribute, &number) != 0) return std::nullopt;
  return number;
}

bool IsOwnerTag(int tag) {
  return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
         tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

bool IsBlockTag(int tag) {
  return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

void ForEachOwner(Dwarf_Die root, const VisitOwner& visit) {
  // The next entry to visit at one depth of the tree.
  struct Level {
    Dwarf_Die die;
    std::optional<Dwarf_Die> around;
  };
  std::vector<Level> pending;
  const auto descend = [&](Dwarf_Die parent, const std::optional<Dwarf_Die>& around) {
    Dwarf_Die child;
    if (dwarf_child(&parent, &child) == 0) pending.push_back({child, around});
  };

  descend(root, std::nullopt);
  while (!pending.empty()) {
    Level level = pending.back();
    const bool has_sibling = dwarf_siblingof(&level.die, &pending.back().die) == 0;
    if (!has_sibling) pending.pop_back();

    const int tag = dwarf_tag(&level.die);
    if (IsOwnerTag(tag)) {
      visit(level.die, level.around);
      descend(level.die, level.die);
    } else if (IsBlockTag(tag)) {
      descend(level.die, level.around);
    }
  }
}

std::vector<UnitRoot> UnitRootsOf(Dwarf* dwarf) {
  std::vector<UnitRoot> units;
  Dwarf_CU* last = nullptr;
  UnitRoot unit{};
  while (dwarf_get_units(dwarf, last, &last, /*version=*/nullptr, &unit.type, &unit.root,
                         /*subdie=*/nullptr) == 0) {
    units.push_back(unit);
  }
  return units;
}

UnitHeader HeaderOf(Dwarf_CU* unit) {
  UnitHeader header;
  dwarf_cu_info(unit, &header.version, /*unit_type=*/nullptr, /*cudie=*/nullptr, /*subdie=*/nullptr,
                &header.id, &header.address_bytes, &header.offset_bytes);
  return header;
}

std::optional<Dwarf_Die> RootOf(Dwarf_CU* unit) {
  Dwarf_Die root;
  const int status =
      dwarf_cu_info(unit, /*version=*/nullptr, /*unit_type=*/nullptr, &root, /*subdie=*/nullptr,
                    /*unit_id=*/nullptr, /*address_size=*/nullptr, /*offset_size=*/nullptr);
  if (status != 0) return std::nullopt;
  return root;
}

}  // namespace xprof
