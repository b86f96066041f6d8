#include "target/unwind/function_symbols.h"

#include <algorithm>

#include "target/unwind/unwind_module.h"

namespace xprof {
namespace {

// Assembly routines often have no type. Local labels have none either, but those are no entries.
bool IsFunctionEntry(const Elf64_Sym& symbol, const ElfLayout& layout) {
  const int type = ELF64_ST_TYPE(symbol.st_info);
  const bool is_untyped_entry = type == STT_NOTYPE && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL;
  if (type != STT_FUNC && !is_untyped_entry) return false;
  return symbol.st_shndx < layout.sections.size() &&
         (layout.sections[symbol.st_shndx].header.sh_flags & SHF_EXECINSTR) != 0;
}

}  // namespace

FunctionSymbols::FunctionSymbols(const ByteSource& file, const ElfLayout& layout,
                                 const std::vector<CfiTable>& tables) {
  const Elf64_Shdr* table = layout.FindSection(".symtab");
  if (table == nullptr) table = layout.FindSection(".dynsym");
  if (table != nullptr) ReadTable(file, *table, layout, tables);
  // Of several symbols for one address, Around() finds the last: one that has a size.
  std::sort(functions_.begin(), functions_.end(), [](const KnownFunction& a, const KnownFunction& b) {
    return std::make_pair(a.range.start, a.is_end_exact) < std::make_pair(b.range.start, b.is_end_exact);
  });
  for (size_t index = 0; index + 1 < functions_.size(); ++index) {
    KnownFunction& function = functions_[index];
    if (function.is_end_exact) continue;
    function.range.end = std::min(function.range.end, functions_[index + 1].range.start);
  }
}

void FunctionSymbols::ReadTable(const ByteSource& file, const Elf64_Shdr& table, const ElfLayout& layout,
                                const std::vector<CfiTable>& tables) {
  constexpr uint64_t kBlockBytes = 2048 * sizeof(Elf64_Sym);
  constexpr size_t kMostFunctions = 200000;
  for (uint64_t done = 0; done < table.sh_size && functions_.size() < kMostFunctions; done += kBlockBytes) {
    const std::string block = file.Read(table.sh_offset + done, std::min(kBlockBytes, table.sh_size - done));
    if (block.empty()) return;
    for (ByteReader in(block); !in.empty();) {
      const auto symbol = in.Fixed<Elf64_Sym>();
      if (!IsFunctionEntry(symbol, layout)) continue;
      const AddressRange gap = GapAround(tables, symbol.st_value).range;
      if (!gap.Contains(symbol.st_value)) continue;
      const bool has_size = symbol.st_size != 0;
      functions_.push_back(
          {{symbol.st_value, has_size ? symbol.st_value + symbol.st_size : gap.end}, has_size});
    }
  }
}

KnownFunction FunctionSymbols::Around(uint64_t link_address) const {
  const auto after = std::upper_bound(
      functions_.begin(), functions_.end(), link_address,
      [](uint64_t wanted, const KnownFunction& function) { return wanted < function.range.start; });
  if (after == functions_.begin() || !after[-1].range.Contains(link_address)) return {};
  return after[-1];
}

}  // namespace xprof
