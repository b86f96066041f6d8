#include "host/symbols/dwarf/compile_units.h"

#include <dwarf.h>

#include <utility>

#include "host/symbols/dwarf/dwarf_entries.h"

namespace xprof {
namespace {

// A linker moves the code that it discards to address 0 or 1.
std::vector<AddressRange> WithoutDiscardedCode(std::vector<AddressRange> ranges) {
  std::erase_if(ranges, [](const AddressRange& range) { return range.start <= 1; });
  return ranges;
}

}  // namespace

std::vector<AddressRange> LiveRangesInMainFile(Dwarf_Die die) {
  std::vector<AddressRange> ranges;
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  ptrdiff_t next = dwarf_ranges(&die, /*offset=*/0, &base, &start, &end);
  while (next > 0) {
    ranges.push_back({start, end});
    next = dwarf_ranges(&die, next, &base, &start, &end);
  }
  return WithoutDiscardedCode(std::move(ranges));
}

std::vector<AddressRange> CompileUnit::LiveRangesOf(Dwarf_Die die) const {
  return split ? WithoutDiscardedCode(split->RangesOf(die)) : LiveRangesInMainFile(die);
}

CompileUnits::CompileUnits(const ElfFile& file, const std::vector<fs::path>& paths, const SearchPaths& search)
    : file_(file),
      supplement_(FindSupplement(file, paths, search)),
      view_(file, ReadDwarfSections(file)),
      split_files_(paths, search) {
  if (supplement_.file) {
    supplement_view_ = std::make_unique<DwarfView>(*supplement_.file, ReadDwarfSections(*supplement_.file));
    if (dwarf() != nullptr) dwarf_setalt(dwarf(), supplement_view_->dwarf());
  }
  damage_ = FindDamage();
}

std::optional<std::string> CompileUnits::FindDamage() const {
  for (const std::string name : {".debug_str", ".debug_line", ".debug_abbrev", ".debug_info"}) {
    if (supplement_.file && supplement_.file->IsDamaged(name)) {
      return "its dwz supplement " + supplement_.link + " cannot be unpacked";
    }
    if (file_.IsDamaged(name)) return "its section " + name + " cannot be unpacked";
  }
  if (!supplement_.file && !supplement_.link.empty()) {
    return "its dwz supplement " + supplement_.link + " was not found, or is of another build";
  }
  return std::nullopt;
}

std::vector<Dwarf_Die> CompileUnits::Roots() const {
  std::vector<Dwarf_Die> roots;
  for (const UnitRoot& unit : UnitRootsOf(dwarf())) {
    // libdw takes a DWARF 4 skeleton that has children for a split unit.
    const bool has_code =
        unit.type == DW_UT_compile || unit.type == DW_UT_skeleton || unit.type == DW_UT_split_compile;
    if (has_code) roots.push_back(unit.root);
  }
  return roots;
}

const CompileUnit& CompileUnits::Open(Dwarf_Die root) {
  const auto [entry, is_new] = units_.try_emplace(root.cu, CompileUnit{.root = root});
  CompileUnit& unit = entry->second;
  if (!is_new || DwoNameOf(root) == nullptr) return unit;

  unit.split = split_files_.Find({.file = file_, .view = view_, .root = root});
  unit.lacks_split = !unit.split;
  if (unit.split) skeletons_.emplace(unit.split->root().cu, root);
  return unit;
}

std::optional<Dwarf_Die> CompileUnits::RootWithLineTable(Dwarf_CU* unit) const {
  const auto skeleton = skeletons_.find(unit);
  return skeleton != skeletons_.end() ? skeleton->second : RootOf(unit);
}

}  // namespace xprof
