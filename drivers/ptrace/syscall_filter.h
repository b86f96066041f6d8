// A seccomp filter that stops the app at the few system calls that the tracer must know of, and at no other.
#pragma once

#include <cstdint>

namespace xprof {

// From seccomp(2), which the headers of Linux 2.6.38 lack.
#if defined(__aarch64__)
constexpr long kSeccompCall = 277;
#else
constexpr long kSeccompCall = 317;
#endif
constexpr uint32_t kSeccompSetModeStrict = 0;

// For the app's process, before exec; async-signal-safe. Does nothing before Linux 4.17, where a filter would
// slow the app with speculation barriers or stop it in another order. The tracer learns of the filter from a
// first stop, which comes before this returns.
void InstallCallFilter();

}  // namespace xprof
