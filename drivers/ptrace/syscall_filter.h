// A seccomp filter that stops the app at the few system calls that the tracer must know of, and at no other.
#pragma once

#include "drivers/ptrace/bpf_builder.h"
#include "drivers/tracee/system_call.h"
#include "target/arch/native_abi.h"

namespace xprof {

// For the app's process, before exec; async-signal-safe. Does nothing before Linux 4.17, where a filter would
// slow the app with speculation barriers or stop it in another order. The tracer learns of the filter from a
// first stop, which comes before this returns.
void InstallSystemCallFilter();

// The program that InstallSystemCallFilter() installs.
void BuildSystemCallFilter(const TraceeAbi& abi, BpfBuilder& filter);

// Whether the system call asks for SECCOMP_MODE_STRICT, which the kernel refuses to a thread with a filter.
bool AsksForStrictMode(const SystemCall& call);

}  // namespace xprof
