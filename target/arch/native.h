// What the agent needs of the instruction set that it was built for. Each set defines these in its own
// native.cpp, and only one of those is compiled. What the host must know of any set is in arch.h.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "target/arch/native_abi.h"

namespace xprof {

// The numbers of the system calls that are newer than the oldest headers that the agent is built with, which
// are those of Linux 2.6.38. For all others, use the SYS_ names of <sys/syscall.h>.
struct SystemCallNumbers {
  long process_vm_readv = 0;  // Linux 3.2
  long sched_setattr = 0;     // Linux 3.14
  long seccomp = 0;           // Linux 3.17
};

// The widest floating-point vectors that a program may use. StreamRecord lists the names of the sets.
struct VectorUnit {
  const char* set;
  uint32_t bits;
};

// These constants are set before any code runs, so they may be read between fork and exec.
extern const SystemCallNumbers kNativeSystemCalls;
extern const TraceeAbi kNativeTraceeAbi;

// Whether the kernel's watchdog for lock-ups takes a hardware counter while it is on.
bool WatchdogTakesCounter();

// What both the CPU and the kernel support.
VectorUnit NativeVectorUnit();

// Whether software carries out the instructions. False where that cannot be told.
bool IsCpuEmulated();

// The bits of a return address that are the address, without those of pointer authentication.
uint64_t NativeCodeAddressMask();

// The length of the scalable vectors of a thread that ptrace has stopped, as `Arch::vector_length` counts it.
// The size of some stack frames depends on it. Zero where vectors have a fixed length, or it is not read.
uint64_t ReadVectorGranules(pid_t tid);

}  // namespace xprof
