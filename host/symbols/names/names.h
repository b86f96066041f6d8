// Turns linker names into the names that programmers wrote.
#pragma once

#include <string>
#include <string_view>

namespace xprof {

// It follows the name of a function in that of the stub that calls it.
inline constexpr std::string_view kPltSuffix = "@plt";

struct FunctionName {
  std::string name;       // With template arguments, and without parameters.
  std::string full_name;  // With both.
};

// By the rules of C++ or Rust.
bool IsMangled(std::string_view name);
// Also knows gfortran's rules. Any other name comes back as it is, within the limit of bounded_names.h.
FunctionName Demangle(const std::string& linkage_name);
// The same for a name that may end in kPltSuffix, which stays.
FunctionName DemangleWithStubSuffix(const std::string& linkage_name);

// Drops a symbol version, and the suffix of a compiler's clone such as .cold or .isra.0.
std::string OriginalName(const std::string& symbol);

}  // namespace xprof
