// With -gsplit-dwarf a binary keeps only a skeleton of each unit, with its lines and addresses. The functions
// are in a split unit, in a .dwo or .dwp file.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "host/symbols/dwarf/dwarf_entries.h"
#include "host/symbols/dwarf/dwarf_view.h"
#include "target/base/bytes.h"
#include "target/unwind/address_range.h"

namespace xprof {

// The root of a skeleton, and where it is.
struct Skeleton {
  const ElfFile& file;
  const DwarfView& view;
  Dwarf_Die root;
};

// Null for a unit that is whole.
const char* DwoNameOf(Dwarf_Die unit);

class SplitUnit {
 public:
  enum class Bytes : uint8_t {
    kOutliveTheUnit,  // The sections stay in memory.
    kMustBeCopied,    // Their file will be closed.
  };

  // Null unless the sections hold the skeleton's own unit.
  static std::unique_ptr<SplitUnit> Open(const Skeleton& skeleton, DwarfSections sections, Bytes bytes);

  Dwarf_Die root() const { return root_; }
  // The addresses of an entry. libdw finds them only for a unit that it has tied to its skeleton itself.
  std::vector<AddressRange> RangesOf(Dwarf_Die die) const;

 private:
  SplitUnit() = default;

  void AddSectionsOfSkeleton(const Skeleton& skeleton, DwarfSections& sections);
  ByteReader ReaderAt(const std::string& section, uint64_t offset) const;
  uint64_t ReadAddress(ByteReader& in) const;
  uint64_t AddressAtIndex(uint64_t index) const;
  std::vector<AddressRange> ReadAddressPairs(uint64_t offset) const;
  std::vector<AddressRange> ReadRangeList(uint64_t offset) const;

  std::deque<std::string> copies_;
  std::unique_ptr<DwarfView> view_;
  Dwarf_Die root_{};
  UnitHeader header_;  // The skeleton's.
  Dwarf_Addr base_address_ = 0;
  uint64_t range_offsets_start_ = 0;  // Of the table in .debug_rnglists that DW_FORM_rnglistx indexes.
};

}  // namespace xprof
