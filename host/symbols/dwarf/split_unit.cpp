#include "host/symbols/dwarf/split_unit.h"

#include <dwarf.h>

#include <algorithm>
#include <string_view>
#include <utility>

namespace xprof {
namespace {

// `size` is 4 or 8, as a unit's header gives it.
uint64_t ReadSized(ByteReader& in, uint8_t size) {
  return size == sizeof(uint64_t) ? in.Fixed<uint64_t>() : in.Fixed<uint32_t>();
}

// Not dwarf_formudata, which checks such an offset against a section, and adds bases of its own.
uint64_t RawOffset(const DwarfView& view, Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  if (dwarf_attr(&die, name, &attribute) == nullptr) return 0;
  const std::string_view info = view.Section(".debug_info");
  ByteReader in(info.data(), info.size());
  in.Skip(static_cast<uint64_t>(reinterpret_cast<const char*>(attribute.valp) - info.data()));
  if (attribute.form == DW_FORM_rnglistx) return in.Varint();
  return ReadSized(in, HeaderOf(die.cu).offset_bytes);
}

std::string_view TailFrom(std::string_view bytes, uint64_t offset) {
  return bytes.substr(std::min<uint64_t>(offset, bytes.size()));
}

}  // namespace

const char* DwoNameOf(Dwarf_Die unit) {
  const char* name = TextAttribute(unit, DW_AT_dwo_name);
  return name != nullptr ? name : TextAttribute(unit, DW_AT_GNU_dwo_name);
}

std::unique_ptr<SplitUnit> SplitUnit::Open(const Skeleton& skeleton, DwarfSections sections, Bytes bytes) {
  std::unique_ptr<SplitUnit> unit(new SplitUnit);
  if (bytes == Bytes::kMustBeCopied) {
    for (auto& [name, contents] : sections) contents = unit->copies_.emplace_back(contents);
  }
  Dwarf_Die skeleton_root = skeleton.root;
  unit->header_ = HeaderOf(skeleton_root.cu);
  dwarf_lowpc(&skeleton_root, &unit->base_address_);
  unit->AddSectionsOfSkeleton(skeleton, sections);
  unit->view_ = std::make_unique<DwarfView>(skeleton.file, std::move(sections));

  for (UnitRoot& candidate : UnitRootsOf(unit->view_->dwarf())) {
    if (dwarf_tag(&candidate.root) != DW_TAG_compile_unit) continue;
    if (HeaderOf(candidate.root.cu).id != unit->header_.id) continue;
    unit->root_ = candidate.root;
    return unit;
  }
  return nullptr;
}

// What the linker had to relocate stays in the binary. Each such section is cut to start at the unit's part.
void SplitUnit::AddSectionsOfSkeleton(const Skeleton& skeleton, DwarfSections& sections) {
  const auto base = [&](unsigned name) { return RawOffset(skeleton.view, skeleton.root, name); };
  const uint64_t address_base = header_.version >= 5 ? base(DW_AT_addr_base) : base(DW_AT_GNU_addr_base);
  sections[".debug_addr"] = TailFrom(skeleton.view.Section(".debug_addr"), address_base);
  if (header_.version < 5) {
    sections[".debug_ranges"] = TailFrom(skeleton.view.Section(".debug_ranges"), base(DW_AT_GNU_ranges_base));
  } else if (sections[".debug_rnglists"].empty()) {  // Before GCC 11 the lists stayed in the binary.
    sections[".debug_rnglists"] = skeleton.view.Section(".debug_rnglists");
    range_offsets_start_ = base(DW_AT_rnglists_base);
  } else {
    constexpr uint64_t kHeaderBytes32 = 12;
    constexpr uint64_t kHeaderBytes64 = 20;
    range_offsets_start_ = header_.offset_bytes == sizeof(uint64_t) ? kHeaderBytes64 : kHeaderBytes32;
  }
}

std::vector<AddressRange> SplitUnit::RangesOf(Dwarf_Die die) const {
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  if (dwarf_lowpc(&die, &start) == 0 && dwarf_highpc(&die, &end) == 0) return {{start, end}};

  Dwarf_Attribute attribute;
  if (dwarf_attr(&die, DW_AT_ranges, &attribute) == nullptr) return {};
  const uint64_t value = RawOffset(*view_, die, DW_AT_ranges);
  if (header_.version < 5) return ReadAddressPairs(value);
  if (attribute.form != DW_FORM_rnglistx) return ReadRangeList(value);

  // The value is an index into a table of offsets.
  ByteReader entry = ReaderAt(".debug_rnglists", range_offsets_start_ + value * header_.offset_bytes);
  const uint64_t offset = ReadSized(entry, header_.offset_bytes);
  return entry.ok() ? ReadRangeList(range_offsets_start_ + offset) : std::vector<AddressRange>();
}

ByteReader SplitUnit::ReaderAt(const std::string& section, uint64_t offset) const {
  const std::string_view bytes = view_->Section(section);
  ByteReader in(bytes.data(), bytes.size());
  in.Skip(offset);
  return in;
}

uint64_t SplitUnit::ReadAddress(ByteReader& in) const { return ReadSized(in, header_.address_bytes); }

uint64_t SplitUnit::AddressAtIndex(uint64_t index) const {
  ByteReader in = ReaderAt(".debug_addr", index * header_.address_bytes);
  return ReadAddress(in);
}

// DWARF 4, section 2.17.3.
std::vector<AddressRange> SplitUnit::ReadAddressPairs(uint64_t offset) const {
  const uint64_t selects_base = header_.address_bytes == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
  std::vector<AddressRange> ranges;
  uint64_t base = base_address_;
  ByteReader in = ReaderAt(".debug_ranges", offset);
  while (!in.empty()) {
    const uint64_t first = ReadAddress(in);
    const uint64_t second = ReadAddress(in);
    if (first == 0 && second == 0) break;
    if (first == selects_base) {
      base = second;
    } else {
      ranges.push_back({base + first, base + second});
    }
  }
  return ranges;
}

// DWARF 5, section 2.17.3.
std::vector<AddressRange> SplitUnit::ReadRangeList(uint64_t offset) const {
  std::vector<AddressRange> ranges;
  uint64_t base = base_address_;
  ByteReader in = ReaderAt(".debug_rnglists", offset);
  while (true) {
    AddressRange range;
    switch (in.Fixed<uint8_t>()) {
      case DW_RLE_base_addressx:
        base = AddressAtIndex(in.Varint());
        continue;
      case DW_RLE_base_address:
        base = ReadAddress(in);
        continue;
      case DW_RLE_offset_pair:
        range.start = base + in.Varint();
        range.end = base + in.Varint();
        break;
      case DW_RLE_startx_endx:
        range.start = AddressAtIndex(in.Varint());
        range.end = AddressAtIndex(in.Varint());
        break;
      case DW_RLE_startx_length:
        range.start = AddressAtIndex(in.Varint());
        range.end = range.start + in.Varint();
        break;
      case DW_RLE_start_end:
        range.start = ReadAddress(in);
        range.end = ReadAddress(in);
        break;
      case DW_RLE_start_length:
        range.start = ReadAddress(in);
        range.end = range.start + in.Varint();
        break;
      default:  // The end of the list, or of the section.
        return ranges;
    }
    if (in.ok()) ranges.push_back(range);
  }
}

}  // namespace xprof
