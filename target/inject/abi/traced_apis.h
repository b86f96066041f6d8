// Which device APIs a tracer library can trace. It is built with those whose headers were installed.
#pragma once

#include <string>

namespace xprof {

// The functions of the tracer library through which the tracing of each API starts.
constexpr const char* kOpenClEntryPoint = "clInitLayer";
constexpr const char* kLevelZeroEntryPoint = "XprofTraceLevelZero";

// ITT tasks and JIT names need no headers, so every tracer library has them.
struct TracedApis {
  bool HasAny() const { return has_opencl || has_level_zero; }

  bool has_opencl = false;
  bool has_level_zero = false;
};

// Reads the library's file, which may be for another architecture. A file that cannot be read has neither
// API.
TracedApis ApisOfTracer(const std::string& tracer_path);

}  // namespace xprof
