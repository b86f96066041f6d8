#include "host/symbols/symbols_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/symbols/names/names.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// "a [or b]", or "a [or 12 others]" past `most_listed` others.
std::string NameOfSeveral(std::vector<std::string> names, size_t most_listed) {
  names.erase(std::unique(names.begin(), names.end()), names.end());
  const std::vector<std::string> others(names.begin() + 1, names.end());
  if (others.empty()) return names.front();
  const std::string rest =
      others.size() <= most_listed ? Join(others, " or ") : fmt::format("{} others", others.size());
  return fmt::format("{}{}{}]", names.front(), kOtherFoldedNamesMark, rest);
}

FunctionSymbol MakeFunction(const FunctionName& names, const std::string& linkage_name, uint32_t file,
                            uint64_t start_address) {
  return {.name = names.name,
          .full_name = names.full_name,
          .linkage_name = linkage_name,
          .file = file,
          .start_address = start_address};
}

}  // namespace

SymbolsBuilder::SymbolsBuilder(ImageSymbols& symbols) : symbols_(symbols) {
  symbols_.files.emplace_back();  // kUnknownFile.
}

std::vector<SourceSite> SymbolsBuilder::Sites(const DebugPoint& point, const FunctionExtent& extent,
                                              const Fold* fold) {
  std::vector<SourceSite> sites;
  SourcePlace place = point.place;
  const DebugScope* scope = point.scope;
  while (scope != nullptr && scope->caller != nullptr) {
    const uint32_t inlined = FunctionOfScope(*scope, /*extent=*/nullptr);
    sites.push_back({.function = inlined, .file = FileIndex(place.file), .line = place.line});
    place = scope->call;
    scope = scope->caller;
  }

  uint32_t function = 0;
  if (fold != nullptr) {
    function = FunctionOfFold(*fold, place);
  } else if (scope != nullptr && !scope->name().empty()) {
    function = FunctionOfScope(*scope, &extent);
  } else {
    function = FunctionOfExtent(extent, place);
  }
  sites.push_back({.function = function, .file = FileIndex(place.file), .line = place.line});
  std::ranges::reverse(sites);
  return sites;
}

FoldedCall SymbolsBuilder::CallOf(const Fold& fold, const FoldedFunction& meant, const DebugScope& callee) {
  const DebugScope& scope = meant.definition != nullptr ? *meant.definition : callee;
  const FunctionSymbol function =
      MakeFunction(Demangle(meant.name), meant.name, FileIndex(scope.declaration.file), fold.start);

  // Without its definition, each caller would give the function the file of its own declaration. So the first
  // caller decides.
  const std::string own_key = fmt::format("{}\n{}", fold.start, meant.name);
  if (!by_key_.contains(own_key)) {
    const uint32_t index = Intern(KeyOf(scope, Demangle(scope.name())), function);
    by_key_.emplace(own_key, index);
  }
  return {.folded = by_fold_.at(&fold), .meant = by_key_.at(own_key)};
}

void SymbolsBuilder::AddCode(CodeBlock block, const std::vector<DebugLine>& lines) {
  for (const DebugLine& line : lines) {
    const LineRow row{.distance = line.address - block.address,
                      .file = FileIndex(line.place.file),
                      .line = line.place.line};
    const bool repeats =
        !block.lines.empty() && block.lines.back().file == row.file && block.lines.back().line == row.line;
    if (!repeats) block.lines.push_back(row);
  }
  symbols_.code.push_back(std::move(block));
}

uint32_t SymbolsBuilder::FileIndex(const std::string* path) {
  if (path == nullptr) return kUnknownFile;
  const auto [entry, is_new] = files_.try_emplace(*path, symbols_.files.size());
  if (is_new) symbols_.files.push_back({.path = *path});
  return entry->second;
}

uint32_t SymbolsBuilder::FunctionOfScope(const DebugScope& scope, const FunctionExtent* extent) {
  const auto [entry, is_new] = by_scope_.try_emplace(&scope);
  if (is_new) entry->second = AddFunctionOfScope(scope, extent);
  return entry->second;
}

uint32_t SymbolsBuilder::AddFunctionOfScope(const DebugScope& scope, const FunctionExtent* extent) {
  const FunctionName names = Demangle(scope.name().empty() ? "[Unknown]" : scope.name());
  const bool has_symbol = extent != nullptr && !extent->name.empty();
  // A symbol has the parameters of a static function, and the public name of a C library's.
  const bool symbol_knows_more = has_symbol && scope.linkage_name.empty();
  // Lambdas, and templates of local types, share a name and a line with others. Only their symbols tell them
  // apart.
  const bool is_ambiguous =
      symbol_knows_more && extent->name.starts_with("_Z") && Demangle(extent->name).name != names.name;
  if (is_ambiguous) return FunctionOfExtent(*extent, scope.declaration);

  const uint32_t file = FileIndex(scope.declaration.file);
  const uint32_t index = Intern(KeyOf(scope, names), MakeFunction(names, scope.name(), file, scope.start));
  if (extent == nullptr || has_own_code_.contains(index)) return index;

  // The first copy that is not inlined gives the function its address.
  has_own_code_.insert(index);
  FunctionSymbol& function = symbols_.functions[index];
  if (symbol_knows_more) {
    function = MakeFunction(Demangle(extent->name), extent->name, file, extent->own_start);
  } else {
    function.start_address = has_symbol ? extent->own_start : scope.start;
  }
  return index;
}

uint32_t SymbolsBuilder::FunctionOfExtent(const FunctionExtent& extent, const SourcePlace& place) {
  const std::string key = std::to_string(extent.own_start);
  const auto known = by_key_.find(key);
  if (known != by_key_.end()) return known->second;

  const bool is_named = !extent.name.empty();
  const std::string name = is_named ? extent.name : fmt::format("func@{:#x}", extent.own_start);
  FunctionSymbol function =
      MakeFunction(DemangleWithStubSuffix(name), name, FileIndex(place.file), extent.own_start);
  function.is_named = is_named;
  return Intern(key, std::move(function));
}

uint32_t SymbolsBuilder::FunctionOfFold(const Fold& fold, const SourcePlace& place) {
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
  symbols_.functions.push_back({.name = NameOfSeveral(names, kMostOthersInName),
                                .full_name = NameOfSeveral(full_names, kMostOthersInFullName),
                                .linkage_name = fold.functions.front().name,
                                .file = FileIndex(place.file),
                                .start_address = fold.start,
                                .is_folded = true});
  return entry->second;
}

// Functions without a linkage name may share a name, but not a line.
std::string SymbolsBuilder::KeyOf(const DebugScope& scope, const FunctionName& names) {
  const uint32_t line = scope.linkage_name.empty() ? scope.declaration.line : 0;
  return fmt::format("{}\n{}:{}", names.full_name, FileIndex(scope.declaration.file), line);
}

uint32_t SymbolsBuilder::Intern(const std::string& key, FunctionSymbol function) {
  const auto [entry, is_new] = by_key_.try_emplace(key, symbols_.functions.size());
  if (is_new) symbols_.functions.push_back(std::move(function));
  return entry->second;
}

}  // namespace xprof
