// Attributes of DWARF entries, with references followed into a supplement.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>

namespace xprof {

// The entry that the attribute refers to.
std::optional<Dwarf_Die> Referenced(Dwarf_Die die, unsigned attribute_name);
// The entry that declares the function, which is the one inside its class or namespace.
Dwarf_Die DeclarationOf(Dwarf_Die die);
// The entry's own attribute, else that of its abstract origin or its specification.
std::optional<Dwarf_Attribute> InheritedAttribute(Dwarf_Die die, unsigned name);

// Both inherit. The text is null when there is none.
const char* TextAttribute(Dwarf_Die die, unsigned name);
std::optional<uint64_t> NumberAttribute(Dwarf_Die die, unsigned name);

// The root entry of the unit.
std::optional<Dwarf_Die> RootOf(Dwarf_CU* unit);

}  // namespace xprof
