#include "host/symbols/symbols_builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/symbols/names/names.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// "a [or b]", or "a [or 12 others]" past `most_listed` others.
std::string NameOfSeveral(std::vector<std::string> names, size_t most_listed) {
  names.erase(std::unique(names.begin(), names.end()), names.end());
  const std::vector<std::string> others(names.begin() + 1, names.end());
  if (others.empty()) return names.front();
  if (others.size() <= most_listed) return fmt::format("{} [or {}]", names.front(), Join(others, " or "));
  return fmt::format("{} [or {} others]", names.front(), others.size());
}

}  // namespace

SymbolsBuilder::SymbolsBuilder(ImageSymbols& symbols) : symbols_(symbols) { symbols_.files.emplace_back(); }

std::vector<SourceSite> SymbolsBuilder::Sites(const DebugPoint& point, const FunctionExtent& extent,
                                              const Fold* fold) {
  std::vector<SourceSite> sites;
  SourcePlace place = point.place;
  const DebugScope* scope = point.scope;
  while (scope != nullptr && scope->caller != nullptr) {
    sites.push_back({FunctionOf(*scope, nullptr), File(place.file), place.line});
    place = scope->call;
    scope = scope->caller;
  }
  uint32_t function = 0;
  if (fold != nullptr) {
    function = FunctionOf(*fold, place);
  } else if (scope != nullptr && !scope->name().empty()) {
    function = FunctionOf(*scope, &extent);
  } else {
    function = FunctionOf(extent, place);
  }
  sites.push_back({function, File(place.file), place.line});
  std::ranges::reverse(sites);
  return sites;
}

FoldedCall SymbolsBuilder::CallOf(const Fold& fold, const FoldedFunction& meant, const DebugScope& callee) {
  const DebugScope& scope = meant.definition != nullptr ? *meant.definition : callee;
  const FunctionName names = Demangle(meant.name);
  const FunctionSymbol function{names.name, names.full_name, meant.name, File(scope.declaration.file),
                                fold.start};
  // Without its definition, each caller would give the function the file of its own declaration.
  const std::string own_key = fmt::format("{}\n{}", fold.start, meant.name);
  if (!by_key_.contains(own_key))
    by_key_.emplace(own_key, Intern(KeyOf(scope, Demangle(scope.name())), function));
  return {by_fold_.at(&fold), by_key_.at(own_key)};
}

void SymbolsBuilder::AddCode(CodeBlock block, const std::vector<DebugLine>& lines) {
  for (const DebugLine& line : lines) {
    const LineRow row{line.address - block.address, File(line.place.file), line.place.line};
    const bool repeats =
        !block.lines.empty() && block.lines.back().file == row.file && block.lines.back().line == row.line;
    if (!repeats) block.lines.push_back(row);
  }
  symbols_.code.push_back(std::move(block));
}

uint32_t SymbolsBuilder::File(const std::string* path) {
  if (path == nullptr) return 0;
  const auto [entry, is_new] = files_.try_emplace(*path, symbols_.files.size());
  if (is_new) symbols_.files.push_back({*path});
  return entry->second;
}

uint32_t SymbolsBuilder::FunctionOf(const DebugScope& scope, const FunctionExtent* extent) {
  const auto [known, is_new_scope] = by_scope_.try_emplace(&scope);
  uint32_t& index = known->second;
  if (!is_new_scope) return index;
  const FunctionName names = Demangle(scope.name().empty() ? "[Unknown]" : scope.name());
  // Lambdas, and templates of local types, share a name and a line with others. Only their symbols tell them
  // apart.
  const bool is_ambiguous = extent != nullptr && scope.linkage_name.empty() &&
                            extent->name.starts_with("_Z") && Demangle(extent->name).name != names.name;
  if (is_ambiguous) {
    index = FunctionOf(*extent, scope.declaration);
    return index;
  }
  const uint32_t file = File(scope.declaration.file);
  index = Intern(KeyOf(scope, names), {names.name, names.full_name, scope.name(), file, scope.start});
  if (extent == nullptr || !has_symbol_.insert(index).second) return index;
  FunctionSymbol& function = symbols_.functions[index];
  function.start_address = extent->name.empty() ? scope.start : extent->own_start;
  // A symbol has the parameters of a static function, and the public name of a C library's.
  if (scope.linkage_name.empty() && !extent->name.empty()) {
    const FunctionName symbol_names = Demangle(extent->name);
    function = {symbol_names.name, symbol_names.full_name, extent->name, file, extent->own_start};
  }
  return index;
}

uint32_t SymbolsBuilder::FunctionOf(const FunctionExtent& extent, const SourcePlace& place) {
  const std::string key = std::to_string(extent.own_start);
  if (const auto known = by_key_.find(key); known != by_key_.end()) return known->second;
  const bool is_named = !extent.name.empty();
  const std::string name = is_named ? extent.name : fmt::format("func@{:#x}", extent.own_start);
  const std::string suffix = name.ends_with("@plt") ? "@plt" : "";
  const FunctionName names = Demangle(name.substr(0, name.size() - suffix.size()));
  return Intern(key, {names.name + suffix, names.full_name + suffix, name, File(place.file), extent.own_start,
                      is_named});
}

uint32_t SymbolsBuilder::FunctionOf(const Fold& fold, const SourcePlace& place) {
  constexpr size_t kMostOthersInName = 1;
  constexpr size_t kMostOthersInFullName = 20;
  const auto [entry, is_new] = by_fold_.try_emplace(&fold, symbols_.functions.size());
  if (!is_new) return entry->second;
  std::vector<std::string> names;
  std::vector<std::string> full_names;
  for (const FoldedFunction& folded : fold.functions) {
    FunctionName demangled = Demangle(folded.name);
    names.push_back(std::move(demangled.name));
    full_names.push_back(std::move(demangled.full_name));
  }
  FunctionSymbol function{NameOfSeveral(names, kMostOthersInName),
                          NameOfSeveral(full_names, kMostOthersInFullName), fold.functions.front().name,
                          File(place.file), fold.start};
  function.is_folded = true;
  symbols_.functions.push_back(std::move(function));
  return entry->second;
}

// Functions without a linkage name may share a name, but not a line.
std::string SymbolsBuilder::KeyOf(const DebugScope& scope, const FunctionName& names) {
  const uint32_t line = scope.linkage_name.empty() ? scope.declaration.line : 0;
  return fmt::format("{}\n{}:{}", names.full_name, File(scope.declaration.file), line);
}

uint32_t SymbolsBuilder::Intern(const std::string& key, FunctionSymbol function) {
  const auto [entry, is_new] = by_key_.try_emplace(key, symbols_.functions.size());
  if (is_new) symbols_.functions.push_back(std::move(function));
  return entry->second;
}

}  // namespace xprof
