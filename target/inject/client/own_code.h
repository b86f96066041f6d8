// Tells the code of a tracer library from that of the app.
#pragma once

#include <cstdint>

// The linker's names for the start of this library and for the end of its code.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" const char __ehdr_start[] __attribute__((visibility("hidden")));
extern "C" const char _etext[] __attribute__((visibility("hidden")));
// NOLINTEND(bugprone-reserved-identifier)

namespace xprof {
namespace tracer {

// Whether the run-time address lies in the library that asks.
inline bool IsOwnCode(uintptr_t address) {
  const auto start = reinterpret_cast<uintptr_t>(__ehdr_start);
  const auto end = reinterpret_cast<uintptr_t>(_etext);
  return address >= start && address <= end;
}

}  // namespace tracer
}  // namespace xprof
