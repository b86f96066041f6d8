#include "target/unwind/function_symbols.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "target/base/bytes.h"
#include "target/unwind/cfi_sections.h"

namespace xprof {
namespace {

// Assembly routines often have no type. Local labels have none either, but those start no function.
bool IsFunctionSymbol(const ElfSymbol& symbol, const ElfLayout& layout) {
  const unsigned type = ElfSymbolType(symbol.st_info);
  const bool is_untyped_entry = type == STT_NOTYPE && ElfSymbolBinding(symbol.st_info) != STB_LOCAL;
  if (type != STT_FUNC && !is_untyped_entry) return false;
  if (symbol.st_shndx >= layout.sections.size()) return false;
  return (layout.sections[symbol.st_shndx].header.sh_flags & SHF_EXECINSTR) != 0;
}

}  // namespace

FunctionSymbols::FunctionSymbols(const UnwindData& data) {
  const ElfSectionHeader* table = data.layout().FindSection(".symtab");
  if (table == nullptr) table = data.layout().FindSection(".dynsym");
  if (table != nullptr) ReadTable(data, *table);

  // Of several symbols for one address, Around() finds the last. That should be one that has a size.
  std::sort(functions_.begin(), functions_.end(), [](const KnownFunction& a, const KnownFunction& b) {
    return std::make_pair(a.range.start, a.is_end_exact) < std::make_pair(b.range.start, b.is_end_exact);
  });

  // A function without a size ends no later than the next one starts.
  for (size_t index = 0; index + 1 < functions_.size(); ++index) {
    KnownFunction& function = functions_[index];
    if (function.is_end_exact) continue;
    function.range.end = std::min(function.range.end, functions_[index + 1].range.start);
  }
}

KnownFunction FunctionSymbols::Around(uint64_t link_address) const {
  const auto is_before = [](uint64_t wanted, const KnownFunction& function) {
    return wanted < function.range.start;
  };
  const auto after = std::upper_bound(functions_.begin(), functions_.end(), link_address, is_before);
  if (after == functions_.begin()) return {};
  const KnownFunction& function = *std::prev(after);
  return function.range.Contains(link_address) ? function : KnownFunction();
}

// The table may be huge, so it is read in blocks, and what is kept is bounded too.
void FunctionSymbols::ReadTable(const UnwindData& data, const ElfSectionHeader& table) {
  constexpr uint64_t kSymbolsPerBlock = 2048;
  constexpr size_t kMostFunctions = 200000;
  const ElfFormat format = data.layout().format;
  const uint64_t block_bytes = kSymbolsPerBlock * format.SizeOf<ElfSymbol>();

  for (uint64_t done = 0; done < table.sh_size; done += block_bytes) {
    if (functions_.size() >= kMostFunctions) return;
    const std::string block =
        data.file().Read(table.sh_offset + done, std::min(block_bytes, table.sh_size - done));
    if (block.empty()) return;

    ByteReader in(block);
    while (!in.empty()) {
      const auto symbol = format.Read<ElfSymbol>(in);
      if (IsFunctionSymbol(symbol, data.layout())) AddUnlessCovered(data, symbol);
    }
  }
}

void FunctionSymbols::AddUnlessCovered(const UnwindData& data, const ElfSymbol& symbol) {
  const AddressRange gap = GapAround(data.tables(), symbol.st_value).range;
  if (!gap.Contains(symbol.st_value)) return;

  KnownFunction function;
  function.is_end_exact = symbol.st_size != 0;
  function.range.start = symbol.st_value;
  function.range.end = function.is_end_exact ? symbol.st_value + symbol.st_size : gap.end;
  functions_.push_back(function);
}

}  // namespace xprof
