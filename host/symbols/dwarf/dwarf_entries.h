// Conveniences over libdw for entries (DIEs) and units. References are followed into a supplement too.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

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

// An owner is what can give a function part of its name: a namespace, a module, a type or another function.
bool IsOwnerTag(int tag);
// A pair of braces inside a function.
bool IsBlockTag(int tag);
// Visits each owner under a unit's root, with the owner around it.
using VisitOwner = std::function<void(Dwarf_Die die, const std::optional<Dwarf_Die>& around)>;
void ForEachOwner(Dwarf_Die root, const VisitOwner& visit);

struct UnitRoot {
  Dwarf_Die root;
  uint8_t type;  // DW_UT_compile or another.
};

// In the order of the file. Empty when `dwarf` is null.
std::vector<UnitRoot> UnitRootsOf(Dwarf* dwarf);

// Zeros for what the unit's header does not have.
struct UnitHeader {
  Dwarf_Half version = 0;
  uint8_t address_bytes = 0;
  uint8_t offset_bytes = 0;  // Of an offset into a section: 4 in the usual DWARF, and 8 in the 64-bit form.
  uint64_t id = 0;           // What a skeleton and its split unit share, and no other build of them has.
};

UnitHeader HeaderOf(Dwarf_CU* unit);
// The root entry of the unit.
std::optional<Dwarf_Die> RootOf(Dwarf_CU* unit);

}  // namespace xprof
