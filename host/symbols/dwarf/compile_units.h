// The compilation units of one file's DWARF, together with the other files that hold parts of them.
#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/symbols/debug_files/debug_file.h"
#include "host/symbols/dwarf/dwarf_view.h"
#include "host/symbols/dwarf/split_files.h"
#include "target/unwind/address_range.h"

namespace xprof {

// The addresses of an entry of the main file, without the code that the linker has discarded.
std::vector<AddressRange> LiveRangesInMainFile(Dwarf_Die die);

struct CompileUnit {
  Dwarf_Die root;                    // In the main file. It names the line table.
  std::unique_ptr<SplitUnit> split;  // Null unless the root is a skeleton whose split unit was found.
  bool lacks_split = false;          // It is a skeleton, and its split unit was not found.

  // The root of the entries that describe the functions.
  Dwarf_Die content() const { return split ? split->root() : root; }
  // As LiveRangesInMainFile, for an entry under content().
  std::vector<AddressRange> LiveRangesOf(Dwarf_Die die) const;
};

class CompileUnits {
 public:
  // The arguments are those of DebugInfo.
  CompileUnits(const ElfFile& file, const std::vector<fs::path>& paths, const SearchPaths& search);

  // Null for a file without DWARF. libdw takes that for an empty one.
  Dwarf* dwarf() const { return view_.dwarf(); }
  // Which part of the file or of its supplement cannot be read, if any.
  const std::optional<std::string>& damage() const { return damage_; }

  // In the order of the file. This opens no split unit.
  std::vector<Dwarf_Die> Roots() const;
  // The unit lasts as long as this object.
  const CompileUnit& Open(Dwarf_Die root);
  // The root that names the unit's line table: for a split unit, that of its skeleton.
  std::optional<Dwarf_Die> RootWithLineTable(Dwarf_CU* unit) const;

 private:
  std::optional<std::string> FindDamage() const;

  // Each of these refers to those above it, and so must be destroyed before them.
  const ElfFile& file_;
  Supplement supplement_;
  std::unique_ptr<DwarfView> supplement_view_;
  DwarfView view_;
  SplitFiles split_files_;
  std::unordered_map<Dwarf_CU*, CompileUnit> units_;
  std::unordered_map<Dwarf_CU*, Dwarf_Die> skeletons_;  // By split unit.

  std::optional<std::string> damage_;
};

}  // namespace xprof
