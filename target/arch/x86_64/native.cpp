#include "target/arch/native.h"

#include <cpuid.h>

#include <array>
#include <cstring>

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

#if defined(__k1om__)
constexpr bool kIsKnightsCorner = true;
#else
constexpr bool kIsKnightsCorner = false;
#endif

struct CpuidLeaf {
  uint32_t eax = 0;
  uint32_t ebx = 0;
  uint32_t ecx = 0;
  uint32_t edx = 0;
};

constexpr uint32_t kHighestLeafLeaf = 0;
constexpr uint32_t kFeatureLeaf = 1;
constexpr uint32_t kExtendedFeatureLeaf = 7;
constexpr uint32_t kHypervisorLeaf = 0x40000000;

CpuidLeaf ReadCpuid(uint32_t number) {
  CpuidLeaf leaf;
  __cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
  return leaf;
}

// A CPU answers for a leaf that it lacks with the values of another.
uint32_t ExtendedFeatures() {
  if (ReadCpuid(kHighestLeafLeaf).eax < kExtendedFeatureLeaf) return 0;
  return ReadCpuid(kExtendedFeatureLeaf).ebx;
}

// The registers that the kernel saves at a context switch, as the bits of XCR0. A program may use no others.
uint32_t SavedRegisterStates() {
  constexpr uint32_t kKernelUsesXsave = 1U << 27;
  if ((ReadCpuid(kFeatureLeaf).ecx & kKernelUsesXsave) == 0) return 0;

  // The bytes are XGETBV, which the assembler for Knights Corner does not know.
  uint32_t states = 0;
  asm volatile(".byte 0x0f, 0x01, 0xd0" : "=a"(states) : "c"(0) : "edx");
  return states;
}

bool HasAllBits(uint32_t value, uint32_t bits) { return (value & bits) == bits; }

}  // namespace

constexpr SystemCallNumbers kNativeSystemCalls = X86SystemCallNumbers();
constexpr TraceeAbi kNativeTraceeAbi = X86TraceeAbi();

bool WatchdogTakesCounter() { return true; }

VectorUnit NativeVectorUnit() {
  constexpr uint32_t kAvx = 1U << 28;
  constexpr uint32_t kAvx2 = 1U << 5;
  constexpr uint32_t kAvx512Foundation = 1U << 16;
  constexpr uint32_t kYmmStates = 0x06;
  constexpr uint32_t kZmmStates = 0xe6;
  if (kIsKnightsCorner) return {"KNC", 512};

  const uint32_t states = SavedRegisterStates();
  const bool has_avx = HasAllBits(ReadCpuid(kFeatureLeaf).ecx, kAvx) && HasAllBits(states, kYmmStates);
  if (!has_avx) return {"SSE2", 128};

  const uint32_t features = ExtendedFeatures();
  if (HasAllBits(features, kAvx512Foundation) && HasAllBits(states, kZmmStates)) return {"AVX-512", 512};
  return {HasAllBits(features, kAvx2) ? "AVX2" : "AVX", 256};
}

// QEMU's translator signs as the hypervisor, whichever model of CPU it plays.
bool IsCpuEmulated() {
  constexpr uint32_t kHasHypervisor = 1U << 31;
  if (!HasAllBits(ReadCpuid(kFeatureLeaf).ecx, kHasHypervisor)) return false;

  const CpuidLeaf leaf = ReadCpuid(kHypervisorLeaf);
  const std::array<uint32_t, 3> signature = {{leaf.ebx, leaf.ecx, leaf.edx}};
  return std::memcmp(signature.data(), "TCGTCGTCGTCG", sizeof signature) == 0;
}

uint64_t NativeCodeAddressMask() { return UINT64_MAX; }

uint64_t ReadVectorGranules(pid_t /*tid*/) { return 0; }

}  // namespace xprof
