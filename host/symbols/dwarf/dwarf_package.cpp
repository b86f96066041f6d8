#include "host/symbols/dwarf/dwarf_package.h"

#include "target/base/bytes.h"

namespace xprof {
namespace {

constexpr uint16_t kGnuIndexVersion = 2;
constexpr uint16_t kDwarf5IndexVersion = 5;

struct PackageIndexHeader {
  uint16_t version;
  uint16_t padding;
  uint32_t column_count;
  uint32_t unit_count;
  uint32_t slot_count;
};

// Null for a section that is not needed.
const char* SectionOfColumn(uint32_t identifier, uint16_t version) {
  // DW_SECT_INFO and its kin.
  enum : uint8_t { kInfo = 1, kAbbrev = 3, kStringOffsets = 6, kRangeLists = 8 };
  switch (identifier) {
    case kInfo:
      return ".debug_info";
    case kAbbrev:
      return ".debug_abbrev";
    case kStringOffsets:
      return ".debug_str_offsets";
    case kRangeLists:  // GNU's version gives this number to the macros.
      return version == kDwarf5IndexVersion ? ".debug_rnglists" : nullptr;
    default:
      return nullptr;
  }
}

template <typename Value>
Value TableEntry(ByteReader table, uint64_t index) {
  table.Skip(index * sizeof(Value));
  return table.Fixed<Value>();
}

// Rows count from one. Zero when the hash table does not have the id.
uint32_t RowOfUnit(ByteReader ids, ByteReader rows, uint32_t slot_count, uint64_t unit_id) {
  // The standard prescribes this order of probing.
  const uint64_t mask = slot_count - 1;
  const uint64_t step = ((unit_id >> 32) & mask) | 1;
  uint64_t slot = unit_id & mask;
  for (uint32_t probe = 0; probe < slot_count; ++probe) {
    const auto row = TableEntry<uint32_t>(rows, slot);
    if (row == 0 || TableEntry<uint64_t>(ids, slot) == unit_id) return row;
    slot = (slot + step) & mask;
  }
  return 0;
}

}  // namespace

std::optional<DwarfSections> FindInPackage(std::string_view index, const DwarfSections& whole,
                                           uint64_t unit_id) {
  constexpr uint32_t kMostColumns = 8;  // There are no more kinds of section.
  ByteReader in(index.data(), index.size());
  const auto header = in.Fixed<PackageIndexHeader>();
  if (header.version != kGnuIndexVersion && header.version != kDwarf5IndexVersion) return std::nullopt;
  if (header.column_count > kMostColumns) return std::nullopt;

  const uint64_t row_bytes = header.column_count * sizeof(uint32_t);
  const ByteReader ids = in.Take(header.slot_count * sizeof(uint64_t));
  const ByteReader rows = in.Take(header.slot_count * sizeof(uint32_t));
  const ByteReader columns = in.Take(row_bytes);
  const ByteReader offsets = in.Take(header.unit_count * row_bytes);
  const ByteReader sizes = in.Take(header.unit_count * row_bytes);
  if (!in.ok()) return std::nullopt;

  const uint32_t row = RowOfUnit(ids, rows, header.slot_count, unit_id);
  if (row == 0 || row > header.unit_count) return std::nullopt;

  DwarfSections parts;
  if (whole.contains(".debug_str")) parts[".debug_str"] = whole.at(".debug_str");
  for (uint32_t column = 0; column < header.column_count; ++column) {
    const char* name = SectionOfColumn(TableEntry<uint32_t>(columns, column), header.version);
    if (name == nullptr || !whole.contains(name)) continue;
    const uint64_t cell = uint64_t{row - 1} * header.column_count + column;
    const uint64_t offset = TableEntry<uint32_t>(offsets, cell);
    const uint64_t size = TableEntry<uint32_t>(sizes, cell);
    if (offset + size > whole.at(name).size()) return std::nullopt;
    parts[name] = whole.at(name).substr(offset, size);
  }
  return parts;
}

}  // namespace xprof
