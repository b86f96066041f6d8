#include "host/symbols/linux/kernel_symbols.h"

#include <algorithm>
#include <charconv>
#include <string_view>

#include "host/symbols/names/names.h"

namespace xprof {
namespace {

// The list has no sizes. An address this far past a symbol is in code that the list does not name.
constexpr uint64_t kLargestFunctionBytes = 128 << 10;

struct KernelSymbol {
  uint64_t address = 0;
  std::string_view name;
  std::string_view module;
};

std::vector<KernelSymbol> Parse(std::string_view text) {
  std::vector<KernelSymbol> list;
  list.reserve(text.size() / 32);
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    KernelSymbol symbol;
    const auto name_start =
        static_cast<size_t>(std::from_chars(line.begin(), line.end(), symbol.address, 16).ptr -
                            line.begin()) +
        3;
    if (name_start >= line.size()) continue;
    const size_t tab = line.find("\t[", name_start);
    symbol.name = line.substr(name_start, tab - name_start);
    if (tab != std::string_view::npos) symbol.module = line.substr(tab + 2, line.size() - tab - 3);
    list.push_back(symbol);
  }
  // A section marker comes before the function at its address, so the last of equals is the better name.
  if (!std::ranges::is_sorted(list, {}, &KernelSymbol::address))
    std::ranges::stable_sort(list, {}, &KernelSymbol::address);
  return list;
}

}  // namespace

void ResolveKernel(const ByteSource& kallsyms, const WantedOffsets& wanted, ImageSymbols& symbols) {
  const std::string text = kallsyms.Read(0, kallsyms.size());
  const std::vector<KernelSymbol> list = Parse(text);
  symbols.files.emplace_back();
  std::map<std::pair<std::string, std::string_view>, uint32_t> functions;
  for (const auto& entry : wanted) {
    const uint64_t address = entry.first;
    const auto after = std::ranges::upper_bound(list, address, {}, &KernelSymbol::address);
    if (after == list.begin()) continue;
    const KernelSymbol& symbol = after[-1];
    // BPF programs come and go, so the list may be older than what ran at their addresses.
    const bool is_stale = symbol.module == "bpf" || symbol.name == "_etext" || symbol.name == "_einittext";
    if (is_stale || address - symbol.address > kLargestFunctionBytes) continue;
    const std::string name = OriginalName(std::string(symbol.name));
    const auto [function, is_new] = functions.try_emplace({name, symbol.module}, symbols.functions.size());
    if (is_new)
      symbols.functions.push_back({name, name, name, 0, symbol.address, true, std::string(symbol.module)});
    symbols.locations.push_back({address, address, {{function->second, 0, 0}}});
  }
}

}  // namespace xprof
