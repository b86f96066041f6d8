// Gives an image's functions and files their indexes. All copies of a function, inlined or cloned, become
// one.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/result/image_symbols.h"
#include "host/symbols/dwarf/folded_functions.h"
#include "host/symbols/elf/function_table.h"
#include "host/symbols/names/names.h"
#include "host/symbols/source_scopes.h"

namespace xprof {

class SymbolsBuilder {
 public:
  explicit SymbolsBuilder(ImageSymbols& symbols);

  // Outermost first. `fold` is null unless several functions share the code.
  std::vector<SourceSite> Sites(const DebugPoint& point, const FunctionExtent& extent, const Fold* fold);
  // For a fold that Sites was given. `callee` is the caller's own description of the function.
  FoldedCall CallOf(const Fold& fold, const FoldedFunction& meant, const DebugScope& callee);
  void AddCode(CodeBlock block, const std::vector<DebugLine>& lines);

 private:
  // Each of these returns an index, and adds the file or function if it is new.
  uint32_t FileIndex(const std::string* path);
  // `extent` is null for an inlined copy.
  uint32_t FunctionOfScope(const DebugScope& scope, const FunctionExtent* extent);
  uint32_t AddFunctionOfScope(const DebugScope& scope, const FunctionExtent* extent);
  uint32_t FunctionOfExtent(const FunctionExtent& extent, const SourcePlace& place);
  uint32_t FunctionOfFold(const Fold& fold, const SourcePlace& place);
  uint32_t Intern(const std::string& key, FunctionSymbol function);

  // What the copies of one function have in common.
  std::string KeyOf(const DebugScope& scope, const FunctionName& names);

  ImageSymbols& symbols_;
  std::unordered_map<std::string, uint32_t> files_;  // By path.
  // The indexes of functions.
  std::unordered_map<std::string, uint32_t> by_key_;
  std::unordered_map<const DebugScope*, uint32_t> by_scope_;
  std::unordered_map<const Fold*, uint32_t> by_fold_;
  std::set<uint32_t> has_own_code_;  // The functions of which a copy was seen that is not inlined.
};

}  // namespace xprof
