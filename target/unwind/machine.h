// The old way to name an instruction set. Use target/arch/arch.h and target/unwind/stack_memory.h.
#pragma once

#include "target/arch/arch.h"
#include "target/unwind/stack_memory.h"

namespace xprof {

enum class Architecture : uint8_t { kX86_64, kAarch64 };

#if defined(__aarch64__)
constexpr Architecture kNativeArchitecture = Architecture::kAarch64;
#else
constexpr Architecture kNativeArchitecture = Architecture::kX86_64;
#endif

constexpr unsigned kVectorGranulesRegister = 46;

inline const Arch& ArchOf(Architecture architecture) {
  return architecture == Architecture::kX86_64 ? x86_64::kArch : aarch64::kArch;
}

inline RegisterRoles RolesOf(Architecture architecture) { return ArchOf(architecture).roles; }

}  // namespace xprof
