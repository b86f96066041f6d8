// Linkers (--icf) and GCC (-fipa-icf) keep one copy of functions whose code is the same. This finds the
// functions that share a copy, and tells them from aliases, which are several names for one function.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "host/symbols/dwarf/debug_info.h"
#include "host/symbols/elf/function_table.h"

namespace xprof {

struct FoldedFunction {
  std::string name;                        // The linker's, or the debug data's if the linker dropped it.
  const DebugScope* definition = nullptr;  // Null when unknown.
  bool is_only_a_jump = false;             // To the shared copy.
};

// One copy of code, and the functions that share it.
struct Fold {
  uint64_t start = 0;
  std::vector<FoldedFunction> functions;  // Two or more, by name.

  // The function that a call to the shared copy meant, given the callee that the caller's debug data names.
  // Null when that proves nothing.
  const FoldedFunction* Meant(const DebugScope& callee) const;
};

class FoldFinder {
 public:
  // `debug` is the file with the debug data, which may be the binary itself.
  FoldFinder(const ElfFile& binary, const ElfFile& debug, FunctionTable& table, DebugInfo& debug_info);

  // For a described address in the function at `start`. Null when that is one function.
  const Fold* Find(uint64_t start, uint64_t address, const DebugPoint& point);

 private:
  void AddSymbols(Fold& fold, uint64_t address, bool has_debug_data);
  void AddJumps(Fold& fold, uint64_t address);
  void AddDroppedByGold(Fold& fold);
  const DebugScope* FindDefinition(const std::string& symbol, uint64_t start, uint64_t address);
  // Those of the unit that holds the address.
  const Definitions& DefinitionsBeside(uint64_t address);
  bool LooksLikeOwnFunction(const SharedName& symbol) const;

  FunctionTable& table_;
  DebugInfo& debug_info_;
  bool is_linked_by_gold_ = false;
  bool linker_can_fold_ = false;
  std::map<uint64_t, Fold> folds_;  // By start, for every function that was asked about.
};

}  // namespace xprof
