#include "target/arch/native.h"

#include "target/arch/x86_64/native_abi.h"

#if !defined(__x86_64__) && !defined(__k1om__)
#error "This file is only for agents that run on x86-64 or Knights Corner."
#endif

namespace xprof {
namespace {

// From the kernel's arch/x86/entry/syscalls/syscall_64.tbl.
constexpr SystemCallNumbers X86SystemCallNumbers() {
  SystemCallNumbers numbers;
  numbers.process_vm_readv = 310;
  numbers.sched_setattr = 314;
  numbers.seccomp = 317;
  return numbers;
}

}  // namespace

constexpr SystemCallNumbers kNativeSystemCalls = X86SystemCallNumbers();
constexpr TraceeAbi kNativeTraceeAbi = X86TraceeAbi();

bool WatchdogTakesCounter() { return true; }

uint64_t NativeCodeAddressMask() { return UINT64_MAX; }

uint64_t ReadVectorGranules(pid_t /*tid*/) { return 0; }

}  // namespace xprof
