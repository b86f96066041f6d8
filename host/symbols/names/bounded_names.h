// Names of bounded length. A symbol of 200 bytes can stand for gigabytes of text, because a mangled name
// refers back to the types that it has spelled already.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace xprof {

// docs/reports.md states this limit.
constexpr size_t kMaxNameBytes = 16384;

enum class Parameters : uint8_t { kOmit, kShow };

// Demangles a C++ or Rust symbol, and returns any other name as it is.
// A name past the limit loses its template arguments and parameters, or else its end. It then ends in '#' and
// a hash of the symbol, which keeps it distinct.
std::string DemangleWithinLimit(const std::string& symbol, Parameters parameters);

}  // namespace xprof
