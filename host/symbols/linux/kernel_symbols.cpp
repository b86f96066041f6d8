#include "host/symbols/linux/kernel_symbols.h"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "host/symbols/names/names.h"

namespace xprof {
namespace {

// The list has no sizes. An address this far past a symbol is in code that the list does not name.
constexpr uint64_t kLargestFunctionBytes = 128 << 10;

struct KernelSymbol {
  uint64_t address = 0;
  std::string_view name;
  std::string_view module;  // Empty for the kernel itself.
};

// A line is "ADDRESS TYPE NAME", and for a module's symbol then a tab and "[MODULE]".
std::optional<KernelSymbol> ParseKallsymsLine(std::string_view line) {
  constexpr size_t kTypeAndSpacesBytes = 3;
  constexpr std::string_view kModuleStart = "\t[";
  KernelSymbol symbol;
  const char* address_end = std::from_chars(line.begin(), line.end(), symbol.address, /*base=*/16).ptr;
  const size_t name_start = static_cast<size_t>(address_end - line.begin()) + kTypeAndSpacesBytes;
  if (name_start >= line.size()) return std::nullopt;
  line.remove_prefix(name_start);

  const size_t name_end = line.find(kModuleStart);
  symbol.name = line.substr(0, name_end);
  if (name_end != std::string_view::npos) {
    symbol.module = line.substr(name_end + kModuleStart.size());
    if (symbol.module.ends_with(']')) symbol.module.remove_suffix(1);
  }
  return symbol;
}

// A module keeps the assembler's labels where its relocations need them, and the marks of where code starts.
bool IsLabel(const KernelSymbol& symbol) {
  return symbol.name.starts_with(".L") || symbol.name.starts_with('$');
}

// By address. Symbols at one address keep their order.
std::vector<KernelSymbol> ParseKallsyms(std::string_view text) {
  constexpr size_t kShortLineBytes = 32;
  std::vector<KernelSymbol> list;
  list.reserve(text.size() / kShortLineBytes);
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const std::optional<KernelSymbol> symbol = ParseKallsymsLine(line);
    if (symbol && !IsLabel(*symbol)) list.push_back(*symbol);
  }
  if (!std::ranges::is_sorted(list, {}, &KernelSymbol::address)) {
    std::ranges::stable_sort(list, {}, &KernelSymbol::address);
  }
  return list;
}

// Null when there is none.
const KernelSymbol* FindKernelFunction(const std::vector<KernelSymbol>& list, uint64_t address) {
  // A section marker comes before the function at its address, so the last of equals is the better name.
  const auto after = std::ranges::upper_bound(list, address, {}, &KernelSymbol::address);
  if (after == list.begin()) return nullptr;
  const KernelSymbol& symbol = *std::prev(after);

  // BPF programs come and go, so the list may be older than what ran at their addresses.
  if (symbol.module == "bpf") return nullptr;
  const bool marks_end_of_code = symbol.name == "_etext" || symbol.name == "_einittext";
  if (marks_end_of_code || address - symbol.address > kLargestFunctionBytes) return nullptr;
  return &symbol;
}

}  // namespace

void ResolveKernel(const ByteSource& kallsyms, const WantedOffsets& wanted, ImageSymbols& symbols) {
  const std::string text = kallsyms.Read(0, kallsyms.size());
  const std::vector<KernelSymbol> list = ParseKallsyms(text);
  symbols.files.emplace_back();  // kUnknownFile.

  std::map<std::pair<std::string, std::string_view>, uint32_t> by_name_and_module;
  for (const auto& [address, is_sampled] : wanted) {
    const KernelSymbol* symbol = FindKernelFunction(list, address);
    if (symbol == nullptr) continue;

    const std::string name = OriginalName(std::string(symbol->name));
    const auto [entry, is_new] =
        by_name_and_module.try_emplace({name, symbol->module}, symbols.functions.size());
    if (is_new) {
      symbols.functions.push_back({.name = name,
                                   .full_name = name,
                                   .linkage_name = name,
                                   .start_address = symbol->address,
                                   .module = std::string(symbol->module)});
    }
    symbols.locations.push_back(
        {.offset = address, .address = address, .sites = {{.function = entry->second}}});
  }
}

}  // namespace xprof
