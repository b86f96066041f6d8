// What a tracer needs to know of the code that its own process has loaded.
#pragma once

#include <cstdint>

#include "target/unwind/compact_rule.h"

namespace xprof {
namespace tracer {

// Changes with every dlopen and dlclose.
uint64_t LibrariesVersion();

// How to leave the frame of a function that waits in the call that ends at this run-time address. The rule
// holds until LibrariesVersion() changes. It is kMissing for generated code, which comes and goes unnoticed.
CompactRule RuleAtReturnAddress(uint64_t return_address);

}  // namespace tracer
}  // namespace xprof
