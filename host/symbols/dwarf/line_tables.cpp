#include "host/symbols/dwarf/line_tables.h"

#include <dwarf.h>

#include <filesystem>
#include <optional>

#include "host/symbols/dwarf/dwarf_entries.h"

namespace xprof {

uint64_t LineTables::Table::AddressOf(size_t row) const {
  Dwarf_Addr address = 0;
  dwarf_lineaddr(dwarf_onesrcline(rows, row), &address);
  return address;
}

size_t LineTables::Table::FirstRowFrom(uint64_t address) const {
  size_t first = 0;
  size_t end = row_count;
  while (first < end) {
    const size_t middle = first + (end - first) / 2;
    if (AddressOf(middle) < address) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

const LineTables::Table& LineTables::TableOf(Dwarf_Die unit) {
  const auto [entry, is_new] = tables_.try_emplace(unit.cu);
  Table& table = entry->second;
  if (!is_new) return table;

  table.version = HeaderOf(unit.cu).version;
  if (dwarf_getsrclines(&unit, &table.rows, &table.row_count) == 0) {
    dwarf_getsrcfiles(&unit, &table.files, /*nfiles=*/nullptr);
  } else if (const std::optional<uint64_t> offset = NumberAttribute(unit, DW_AT_stmt_list)) {
    // libdw takes a DWARF 4 skeleton that has inlined frames of its own, as Rust's have, for a split unit,
    // and then finds its table only this slower way.
    Dwarf_Off next_offset = 0;
    Dwarf_CU* owner = nullptr;
    dwarf_next_lines(dwarf_cu_getdwarf(unit.cu), *offset, &next_offset, &owner, &table.files,
                     /*nfiles=*/nullptr, &table.rows, &table.row_count);
  }
  return table;
}

SourcePlace LineTables::PlaceAt(Dwarf_Die unit, uint64_t address) {
  const Table& table = TableOf(unit);
  const size_t after = table.FirstRowFrom(address + 1);
  if (after == 0) return {};
  Dwarf_Line* row = dwarf_onesrcline(table.rows, after - 1);
  bool ends_sequence = false;
  dwarf_lineendsequence(row, &ends_sequence);
  return ends_sequence ? SourcePlace() : PlaceOfRow(unit, row);
}

std::vector<DebugLine> LineTables::LinesIn(Dwarf_Die unit, AddressRange range) {
  const Table& table = TableOf(unit);
  std::vector<DebugLine> lines;
  for (size_t row = table.FirstRowFrom(range.start); row < table.row_count; ++row) {
    const uint64_t address = table.AddressOf(row);
    if (address >= range.end) break;
    // Of several rows for one address, the last holds.
    if (!lines.empty() && lines.back().address == address) lines.pop_back();
    lines.push_back({address, PlaceOfRow(unit, dwarf_onesrcline(table.rows, row))});
  }
  return lines;
}

// Not dwarf_decl_file, which before elfutils 0.189 rejects DWARF 5's file 0.
const std::string* LineTables::File(Dwarf_Die unit, uint64_t index) {
  const Table& table = TableOf(unit);
  if (index == 0 && table.version < 5) return nullptr;  // It then means no file.
  return Path(unit, dwarf_filesrc(table.files, index, /*mtime=*/nullptr, /*length=*/nullptr));
}

SourcePlace LineTables::PlaceOfRow(Dwarf_Die unit, Dwarf_Line* row) {
  int number = 0;
  if (dwarf_lineno(row, &number) != 0) return {};
  return {Path(unit, dwarf_linesrc(row, /*mtime=*/nullptr, /*length=*/nullptr)),
          static_cast<uint32_t>(number)};
}

const std::string* LineTables::Path(Dwarf_Die unit, const char* name) {
  if (name == nullptr) return nullptr;
  const auto [entry, is_new] = paths_.try_emplace(name);
  if (is_new) {
    // A relative directory is one that the compiler was told to hide, and libdw has already put it in front.
    const char* directory = TextAttribute(unit, DW_AT_comp_dir);
    const bool is_absolute = directory != nullptr && *directory == '/';
    entry->second = (std::filesystem::path(is_absolute ? directory : "") / name).lexically_normal();
  }
  return &entry->second;
}

}  // namespace xprof
