// What a binary's tables say of an address, whether they are DWARF or Go's.
#pragma once

#include <cstdint>
#include <string>

namespace xprof {

struct SourcePlace {
  const std::string* file = nullptr;  // Null when unknown. Owned by the table's reader.
  uint32_t line = 0;
};

// A function, or one inlined copy of a function.
struct DebugScope {
  const DebugScope* caller = nullptr;  // What it is inlined into.
  SourcePlace call;                    // Where in the caller.
  std::string linkage_name;            // Mangled. Empty for C, and for some functions of C++.
  std::string qualified_name;          // Only where there is no linkage name.
  SourcePlace declaration;
  uint64_t start = 0;  // An ELF address.
  bool describes_all_calls = false;

  // Empty when it is in a file that is missing.
  const std::string& name() const { return linkage_name.empty() ? qualified_name : linkage_name; }
};

// Where in the source one address is.
struct DebugPoint {
  const DebugScope* scope = nullptr;  // The innermost.
  SourcePlace place;

  // The function that holds the code; null when unknown.
  const DebugScope* OutermostScope() const {
    const DebugScope* outer = scope;
    while (outer != nullptr && outer->caller != nullptr) outer = outer->caller;
    return outer;
  }
};

// It holds up to the next row.
struct DebugLine {
  uint64_t address;
  SourcePlace place;
};

}  // namespace xprof
