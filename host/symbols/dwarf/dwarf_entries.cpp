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
  if (attribute.form == DW_FORM_ref_sup4 || attribute.form == DW_FORM_ref_sup8)
    attribute.form = DW_FORM_GNU_ref_alt;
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
    if (Dwarf_Attribute attribute; dwarf_attr(&die, name, &attribute) != nullptr) return attribute;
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

std::optional<Dwarf_Die> RootOf(Dwarf_CU* unit) {
  Dwarf_Die root;
  if (dwarf_cu_die(unit, &root, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr)
    return std::nullopt;
  return root;
}

}  // namespace xprof
