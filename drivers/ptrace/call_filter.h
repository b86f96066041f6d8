// A seccomp filter that stops the app at the few system calls that the tracer must know of, and at no other.
#pragma once

namespace xprof {

// For the app's process, before exec; async-signal-safe. Does nothing before Linux 4.17, where a filter would
// slow the app with speculation barriers or stop it in another order.
void InstallCallFilter();

}  // namespace xprof
