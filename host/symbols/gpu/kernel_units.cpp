#include "host/symbols/gpu/kernel_units.h"

#include <dwarf.h>

#include <optional>

#include "host/symbols/dwarf/dwarf_entries.h"

namespace xprof {
namespace {

std::vector<Dwarf_Die> ChildEntriesOf(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    children.push_back(child);
  }
  return children;
}

// Nothing if the address is neither in the kernel nor an offset into it, and so is another kernel's.
std::optional<uint64_t> BiasFor(uint64_t address_in_unit, const GpuKernel& kernel) {
  if (kernel.range.Contains(address_in_unit)) return 0;
  if (kernel.range.Contains(kernel.range.start + address_in_unit)) return kernel.range.start;
  return std::nullopt;
}

// The function, inlined copy or block right below `parent` that holds the address.
std::optional<Dwarf_Die> ChildHolding(Dwarf_Die parent, uint64_t address) {
  for (Dwarf_Die& child : ChildEntriesOf(parent)) {
    if (dwarf_haspc(&child, address) == 1) return child;
  }
  return std::nullopt;
}

// The function at the lowest address is the kernel. Those that it calls come behind it.
std::optional<Dwarf_Die> FirstFunctionIn(Dwarf_Die root) {
  std::optional<Dwarf_Die> first;
  Dwarf_Addr first_start = 0;
  std::vector<Dwarf_Die> owners = {root};
  while (!owners.empty()) {
    const Dwarf_Die owner = owners.back();
    owners.pop_back();

    for (Dwarf_Die& child : ChildEntriesOf(owner)) {
      if (IsOwnerTag(dwarf_tag(&child))) owners.push_back(child);
      Dwarf_Addr start = 0;
      if (dwarf_tag(&child) != DW_TAG_subprogram || dwarf_lowpc(&child, &start) != 0) continue;
      if (first && start >= first_start) continue;
      first = child;
      first_start = start;
    }
  }
  return first;
}

AddressRange RangeOfFunction(Dwarf_Die function) {
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  dwarf_lowpc(&function, &start);
  dwarf_highpc(&function, &end);
  return {start, end};
}

}  // namespace

KernelUnits::KernelUnits(const ElfFile& module, const SearchPaths& search,
                         const std::vector<GpuKernel>& kernels)
    : units_(module, /*paths=*/{}, search) {
  std::vector<KernelUnit> units;
  std::vector<DescribedKernel> described;
  for (const Dwarf_Die& root : units_.Roots()) {
    const std::optional<Dwarf_Die> function = FirstFunctionIn(root);
    if (!function) continue;
    units.push_back({.root = root, .function = *function});
    described.push_back(
        {.name = ScopeOf(*function, /*caller=*/nullptr)->name(), .range = RangeOfFunction(*function)});
  }

  for (const auto& [kernel, unit] : MatchKernelsWithUnits(kernels, described))
    Adopt(units[unit], kernels[kernel]);
}

void KernelUnits::Adopt(KernelUnit unit, const GpuKernel& kernel) {
  const std::vector<DebugLine> lines = lines_.LinesIn(unit.root, {0, UINT64_MAX});
  if (lines.empty()) return;
  const std::optional<uint64_t> bias_of_entries = BiasFor(RangeOfFunction(unit.function).start, kernel);
  const std::optional<uint64_t> bias_of_lines = BiasFor(lines.front().address, kernel);
  if (!bias_of_entries || !bias_of_lines) return;

  unit.bias_of_entries = *bias_of_entries;
  unit.bias_of_lines = *bias_of_lines;
  by_kernel_.emplace(kernel.range.start, unit);
  // The unit of a SYCL kernel has only a demangled name, and in another spelling than ours.
  ScopeOf(unit.function, /*caller=*/nullptr)->linkage_name = kernel.name;
}

const KernelUnits::KernelUnit* KernelUnits::UnitOf(const GpuKernel& kernel) const {
  const auto found = by_kernel_.find(kernel.range.start);
  return found != by_kernel_.end() ? &found->second : nullptr;
}

DebugScope* KernelUnits::ScopeOf(Dwarf_Die die, const DebugScope* caller) {
  DebugScope*& scope = known_scopes_[die.addr];
  if (scope != nullptr) return scope;

  scope = &scopes_.NewScope(die);
  scope->caller = caller;
  if (caller != nullptr) scope->call = scopes_.PlaceOfCall(die);
  return scope;
}

DebugPoint KernelUnits::Describe(const GpuKernel& kernel, uint64_t address) {
  const KernelUnit* unit = UnitOf(kernel);
  if (unit == nullptr) return {};
  const uint64_t in_entries = address - unit->bias_of_entries;

  DebugPoint point;
  point.place = lines_.PlaceAt(unit->root, address - unit->bias_of_lines);
  point.scope = ScopeOf(unit->function, /*caller=*/nullptr);

  // A function that is not inlined lies behind its kernel, in the same unit. The kernel is shown as its
  // caller.
  Dwarf_Die kernel_entry = unit->function;
  const Dwarf_Die outermost = dwarf_haspc(&kernel_entry, in_entries) == 1 ? unit->function : unit->root;
  std::optional<Dwarf_Die> entry = ChildHolding(outermost, in_entries);
  for (; entry; entry = ChildHolding(*entry, in_entries)) {
    if (!IsBlockTag(dwarf_tag(&*entry))) point.scope = ScopeOf(*entry, point.scope);
  }
  return point;
}

std::vector<DebugLine> KernelUnits::LinesOf(const GpuKernel& kernel) {
  const KernelUnit* unit = UnitOf(kernel);
  if (unit == nullptr) return {};

  const uint64_t bias = unit->bias_of_lines;
  std::vector<DebugLine> lines =
      lines_.LinesIn(unit->root, {kernel.range.start - bias, kernel.range.end - bias});
  for (DebugLine& line : lines) line.address += bias;
  // The last row only ends the code. What pads the section after that has no line.
  if (!lines.empty()) lines.back().place = lines_.PlaceAt(unit->root, lines.back().address - bias);
  return lines;
}

}  // namespace xprof
