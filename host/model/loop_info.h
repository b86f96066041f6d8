// The loops of a profile. Each is a loop of machine code, so one loop of the source may have several: a
// vector loop and its scalar remainder, or a copy for each place where it was inlined.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "host/code/loop_work.h"
#include "host/model/code_info.h"

namespace xprof {

// Every list of loops starts with two placeholders.
constexpr uint32_t kOutsideLoops = 0;
constexpr uint32_t kUnknownLoop = 1;  // For code whose bytes the result lacks.

struct LoopInfo {
  std::string name;
  uint32_t image = kNoImage;
  uint64_t address = 0;  // Of its header.
  // Of its `for`, `while` or `do`: the real function, then each one inlined there. Empty for a placeholder.
  std::vector<Site> statement;

  uint32_t parent = kOutsideLoops;
  uint32_t depth = 0;  // It is 1 for a function's outermost loops.

  LoopWork work;
  // The instructions that were seen to call. Those that no sample met, as on a path for errors, are left out.
  std::set<uint32_t> calls;

  bool IsPlaceholder() const { return statement.empty(); }
  // Its slow kinds of instruction, as in "gathers: 2; spills: 5". Empty if it has none.
  std::string SlowedBy() const;
};

}  // namespace xprof
