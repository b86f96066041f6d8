#include "host/symbols/dwarf/folded_functions.h"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include "host/symbols/names/names.h"

namespace xprof {
namespace {

// GCC gives a C++ function with internal linkage no linkage name in the debug data.
std::vector<Definition> DefinitionsOfSymbol(const Definitions& definitions, const std::string& symbol) {
  auto [first, last] = definitions.equal_range(symbol);
  if (first == last) std::tie(first, last) = definitions.equal_range(Demangle(symbol).name);
  std::vector<Definition> found;
  for (auto entry = first; entry != last; ++entry) found.push_back(entry->second);
  return found;
}

// One whose code is elsewhere is another function of the same name.
const DebugScope* DefinitionSharing(uint64_t start, const Definitions& definitions,
                                    const std::string& symbol) {
  for (const Definition& definition : DefinitionsOfSymbol(definitions, symbol)) {
    if (definition.scope->start == 0 || definition.scope->start == start) return definition.scope;
  }
  return nullptr;
}

// Thunks and the like, which the source does not define.
bool IsSpecialName(const std::string& symbol) {
  return symbol.starts_with("_ZT") || symbol.starts_with("_ZG");
}

bool IsNamedAs(const FoldedFunction& function, const DebugScope& scope) {
  return function.name == scope.name() || Demangle(function.name).name == scope.name();
}

// Both sign their work. GNU ld does not, and cannot fold.
bool IsLinkedByLldOrMold(const ElfFile& file) {
  const std::string_view comment = file.Contents(".comment");
  return comment.find("Linker: ") != std::string_view::npos ||
         comment.find("mold ") != std::string_view::npos;
}

// The two symbols of a constructor are one function, and demangle alike.
void SortAndDropRepeats(std::vector<FoldedFunction>& functions) {
  std::map<std::string, FoldedFunction> by_name;
  for (FoldedFunction& function : functions) {
    const std::string name = Demangle(function.name).full_name;
    by_name.try_emplace(name, std::move(function));
  }
  functions.clear();
  for (auto& [name, function] : by_name) functions.push_back(std::move(function));
}

}  // namespace

const FoldedFunction* Fold::Meant(const DebugScope& callee) const {
  const FoldedFunction* meant = nullptr;
  for (const FoldedFunction& function : functions) {
    if (!IsNamedAs(function, callee)) continue;
    if (meant != nullptr) return nullptr;  // Overloads.
    meant = &function;
  }
  // Where GCC leaves a jump behind, it also rewrites the calls that it sees, in the debug data too.
  const bool calls_were_rewritten = std::ranges::any_of(functions, &FoldedFunction::is_only_a_jump);
  if (meant != nullptr && calls_were_rewritten && !meant->is_only_a_jump) return nullptr;
  return meant;
}

FoldFinder::FoldFinder(const ElfFile& binary, const ElfFile& debug, FunctionTable& table,
                       DebugInfo& debug_info)
    : table_(table), debug_info_(debug_info) {
  for (const ElfFile* file : {&binary, &debug}) {
    if (file->HasSection(".note.gnu.gold-version")) is_linked_by_gold_ = true;
    if (is_linked_by_gold_ || IsLinkedByLldOrMold(*file)) linker_can_fold_ = true;
  }
}

const Fold* FoldFinder::Find(uint64_t start, uint64_t address, const DebugPoint& point) {
  const auto [entry, is_new] = folds_.try_emplace(start, Fold{.start = start});
  Fold& fold = entry->second;
  if (is_new) {
    const bool has_debug_data = point.scope != nullptr && !point.OutermostScope()->name().empty();
    AddSymbols(fold, address, has_debug_data);
    if (has_debug_data && is_linked_by_gold_) AddDroppedByGold(fold);
    if (has_debug_data && !fold.functions.empty()) AddJumps(fold, address);
    if (fold.functions.size() > 1) SortAndDropRepeats(fold.functions);
  }
  return fold.functions.size() > 1 ? &fold : nullptr;
}

// A folded function has a definition of its own in the debug data, and an alias has none.
void FoldFinder::AddSymbols(Fold& fold, uint64_t address, bool has_debug_data) {
  std::vector<SharedName> symbols = table_.NamesAt(fold.start);
  std::erase_if(symbols, [](const SharedName& symbol) { return IsSpecialName(symbol.name); });
  if (symbols.size() == 1) {
    fold.functions.push_back({.name = symbols[0].name});
    return;
  }

  // C++ and Rust have no everyday way to make an alias.
  const bool is_all_mangled =
      std::ranges::all_of(symbols, [](const SharedName& symbol) { return IsMangled(symbol.name); });
  for (const SharedName& symbol : symbols) {
    if (has_debug_data && !is_all_mangled) {
      const DebugScope* definition = FindDefinition(symbol.name, fold.start, address);
      if (definition != nullptr) fold.functions.push_back({.name = symbol.name, .definition = definition});
    } else if (is_all_mangled || LooksLikeOwnFunction(symbol)) {
      fold.functions.push_back({.name = symbol.name});
    }
  }
}

// Null when the debug data defines no such function that could share the code at `start`.
const DebugScope* FoldFinder::FindDefinition(const std::string& symbol, uint64_t start, uint64_t address) {
  const DebugScope* definition = DefinitionSharing(start, DefinitionsBeside(address), symbol);
  if (definition != nullptr) return definition;
  const bool may_span_units = linker_can_fold_ || debug_info_.IsOptimizedAtLinkTime(address);
  return may_span_units ? DefinitionSharing(start, debug_info_.definitions().InAllUnits(), symbol) : nullptr;
}

const Definitions& FoldFinder::DefinitionsBeside(uint64_t address) {
  return debug_info_.definitions().InUnit(debug_info_.UnitAt(address));
}

// Without debug data there are only habits to go by. Libraries make their aliases weak, or give them a
// version or an underscore. GCC itself folds only functions that are local.
bool FoldFinder::LooksLikeOwnFunction(const SharedName& symbol) const {
  if (IsMangled(symbol.name)) return linker_can_fold_;
  if (symbol.is_weak || symbol.has_version || symbol.name.starts_with('_')) return false;
  return linker_can_fold_ || symbol.is_local;
}

// GCC turns a folded function that must keep an address of its own into a jump. Unlike a wrapper that a
// programmer wrote, it has no code in the debug data.
void FoldFinder::AddJumps(Fold& fold, uint64_t address) {
  for (const std::string& name : table_.JumpsTo(fold.start)) {
    const std::vector<Definition> definitions = DefinitionsOfSymbol(DefinitionsBeside(address), name);
    const bool is_written_so = std::ranges::any_of(definitions, [](const Definition& definition) {
      return definition.was_compiled || definition.is_for_inlining;
    });
    if (definitions.empty() || is_written_so) continue;
    fold.functions.push_back({.name = name, .definition = definitions.front().scope, .is_only_a_jump = true});
  }
}

// gold drops the symbol of a local function that it folds, and points its debug data at the shared copy.
void FoldFinder::AddDroppedByGold(Fold& fold) {
  std::map<std::string, const DebugScope*> defined;
  for (const DebugScope* scope : debug_info_.definitions().StartingAt(fold.start)) {
    if (!scope->name().empty()) defined.emplace(scope->name(), scope);
  }
  // Debug data and symbols spell some names differently, such as a lambda's, so only a surplus counts.
  if (defined.size() <= std::max<size_t>(fold.functions.size(), 1)) return;
  for (const auto& entry : defined) {
    const DebugScope* scope = entry.second;
    const auto is_same = [&](const FoldedFunction& function) { return IsNamedAs(function, *scope); };
    if (std::ranges::any_of(fold.functions, is_same)) continue;
    fold.functions.push_back({.name = scope->name(), .definition = scope});
  }
}

}  // namespace xprof
