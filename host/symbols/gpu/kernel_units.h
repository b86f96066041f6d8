// The debug data of the kernels in a GPU's module.
//
// Intel's compiler writes one unit for each kernel. The driver relocates some of them to their kernel's
// address and leaves others at zero, and which ones varies from build to build. So each unit is first matched
// with its kernel (see unit_matching.h), and is then asked for offsets.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "host/symbols/dwarf/compile_units.h"
#include "host/symbols/dwarf/line_tables.h"
#include "host/symbols/dwarf/scope_reader.h"
#include "host/symbols/gpu/unit_matching.h"
#include "host/symbols/source_scopes.h"

namespace xprof {

// For one thread. The scopes and paths that it gives last as long as it does.
class KernelUnits {
 public:
  // `module` and `search` must outlive this. A file without DWARF is fine. `kernels` are all that it has.
  KernelUnits(const ElfFile& module, const SearchPaths& search, const std::vector<GpuKernel>& kernels);

  // Both give nothing unless a unit is known to be the kernel's. Addresses are those of the kernel's section.
  DebugPoint Describe(const GpuKernel& kernel, uint64_t address);
  std::vector<DebugLine> LinesOf(const GpuKernel& kernel);

 private:
  struct KernelUnit {
    Dwarf_Die root;
    Dwarf_Die function;
    // What to subtract from an address of the section, for the unit's entries and for its line table.
    uint64_t bias_of_entries = 0;
    uint64_t bias_of_lines = 0;
  };

  void Adopt(KernelUnit unit, const GpuKernel& kernel);
  const KernelUnit* UnitOf(const GpuKernel& kernel) const;
  DebugScope* ScopeOf(Dwarf_Die die, const DebugScope* caller);

  CompileUnits units_;
  LineTables lines_;
  ScopeReader scopes_{units_, lines_};
  std::map<uint64_t, KernelUnit> by_kernel_;         // By the start of its code.
  std::map<const void*, DebugScope*> known_scopes_;  // By the entry's place in memory.
};

}  // namespace xprof
