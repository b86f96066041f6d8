// The index of a .dwp file: DWARF 5, section 7.3.5, and version 2, which GNU defined for DWARF 4.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "host/symbols/dwarf/dwarf_view.h"

namespace xprof {

// One unit's parts of the package's sections. `index` is .debug_cu_index, and is not trusted. Nothing when
// the package has no such unit.
std::optional<DwarfSections> FindInPackage(std::string_view index, const DwarfSections& whole,
                                           uint64_t unit_id);

}  // namespace xprof
