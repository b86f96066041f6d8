// The symbols of the kernel that this machine runs.
#pragma once

#include <string>

namespace xprof {

// Keeps those lines of /proc/kallsyms that name code and show its address.
std::string CodeSymbolsIn(const std::string& kallsyms);

// False where the kernel hides their addresses from this user.
bool CanReadKernelSymbols();
// The lines of /proc/kallsyms that name code.
std::string ReadKernelSymbols();
// Changes whenever those lines may. Empty when they cannot be read.
std::string ReadKernelIdentity();

}  // namespace xprof
