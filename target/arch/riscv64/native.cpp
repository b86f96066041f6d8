#include "target/arch/native.h"

#include <sys/auxv.h>
#include <sys/syscall.h>

#include "target/arch/riscv64/native_abi.h"

#if !defined(__riscv) || __riscv_xlen != 64
#error "This file is only for agents that run on riscv64."
#endif

namespace xprof {
namespace {

// The port is younger than all of these, so its headers have them.
constexpr SystemCallNumbers Riscv64SystemCallNumbers() {
  SystemCallNumbers numbers;
  numbers.process_vm_readv = SYS_process_vm_readv;
  numbers.sched_setattr = SYS_sched_setattr;
  numbers.seccomp = SYS_seccomp;
  return numbers;
}

}  // namespace

constexpr SystemCallNumbers kNativeSystemCalls = Riscv64SystemCallNumbers();
constexpr TraceeAbi kNativeTraceeAbi = Riscv64TraceeAbi();

// A counter cannot interrupt the kernel at any place here, so the CPUs watch each other instead.
bool WatchdogTakesCounter() { return false; }

VectorUnit NativeVectorUnit() {
  constexpr unsigned long kVectorExtension = 1UL << ('V' - 'A');
  if ((getauxval(AT_HWCAP) & kVectorExtension) == 0) return {"none", 0};

  // The register is vlenb, whose name the assembler knows only when it builds for the V extension.
  uint64_t vector_bytes = 0;
  asm volatile("csrr %0, 0xc22" : "=r"(vector_bytes));
  return {"RVV", static_cast<uint32_t>(vector_bytes * 8)};
}

// An emulator gives the ids of the CPU that it plays.
bool IsCpuEmulated() { return false; }

uint64_t NativeCodeAddressMask() { return ~uint64_t{0}; }

// The unwinder finds the length by trying, as it must for perf_event.
uint64_t ReadVectorGranules(pid_t /*tid*/) { return 0; }

}  // namespace xprof
