// Adds up the incomplete stacks of a profile by why and where they end.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "host/model/profile.h"

namespace xprof {

// What the code at the outer end of a cut stack is, which decides what can be done about it.
enum class EndCode : uint8_t {
  kOwn,         // The user's own, which can be built anew.
  kAssembly,    // The user's own, from an assembly file.
  kSystem,      // A library or program that came with the system.
  kVdso,        // The kernel's code in user space.
  kGo,          // A Go program, which has tables of its own.
  kGenerated,   // A JIT compiler's.
  kUnreadable,  // A binary that the agent could not read.
  kUnmapped,    // No code at all.
  k32Bit,       // A 32-bit program, whose stacks are not unwound.
};

struct CutStacks {
  uint64_t weight = 0;
  uint64_t count = 0;

  void Add(const CutStacks& other) {
    weight += other.weight;
    count += other.count;
  }
};

// Why and where stacks were cut.
struct StackEnding {
  StackEnd end;
  EndCode code;
  uint32_t image;
  uint32_t stream;

  auto operator<=>(const StackEnding&) const = default;
};

using CutsByEnding = std::map<StackEnding, CutStacks>;

// By metric.
std::vector<CutsByEnding> TallyCutStacks(const Profile& profile);

}  // namespace xprof
