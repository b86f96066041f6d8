// Finds where functions start in code that has neither symbols nor unwind data.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/arch/arch.h"

namespace xprof {

// `code` lies at `address`. The result is sorted, and begins with that address. A function is known by a call
// of it within the code, or by a prologue that nothing before it leads to. One that has neither counts as
// part of the function before it.
std::vector<uint64_t> FindFunctionStarts(const Arch& arch, uint64_t address, const std::string& code);

}  // namespace xprof
