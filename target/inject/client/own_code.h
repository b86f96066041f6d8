#pragma once

#include <cstdint>

// The linker's names for the ends of this library's code.
extern "C" const char __ehdr_start[];  // NOLINT(bugprone-reserved-identifier)
extern "C" const char __etext[];       // NOLINT(bugprone-reserved-identifier)

namespace xprof {

// Whether the address lies in the library that asks.
inline bool IsOwnCode(uintptr_t address) {
  return address >= reinterpret_cast<uintptr_t>(__ehdr_start) &&
         address <= reinterpret_cast<uintptr_t>(__etext);
}

}  // namespace xprof
