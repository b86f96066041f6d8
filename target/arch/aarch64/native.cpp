#include "target/arch/native.h"

#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "target/arch/aarch64/native_abi.h"

#if !defined(__aarch64__)
#error "This file is only for agents that run on aarch64."
#endif

namespace xprof {
namespace {

// From the kernel's include/uapi/asm-generic/unistd.h.
constexpr SystemCallNumbers Aarch64SystemCallNumbers() {
  SystemCallNumbers numbers;
  numbers.process_vm_readv = 270;
  numbers.sched_setattr = 274;
  numbers.seccomp = 277;
  return numbers;
}

// The kernel's user_sve_header, from Linux 4.15.
struct SveHeader {
  uint32_t size;
  uint32_t max_size;
  uint16_t vector_bytes;
  uint16_t max_vector_bytes;
  uint16_t flags;
  uint16_t reserved;
};

}  // namespace

constexpr SystemCallNumbers kNativeSystemCalls = Aarch64SystemCallNumbers();
constexpr TraceeAbi kNativeTraceeAbi = Aarch64TraceeAbi();

bool WatchdogTakesCounter() { return true; }

VectorUnit NativeVectorUnit() {
  constexpr int kGetSveLength = 51;  // PR_SVE_GET_VL, which is refused if the CPU or the kernel lacks SVE.
  constexpr uint32_t kLengthBytesMask = 0xffff;
  const int setting = prctl(kGetSveLength, 0UL, 0UL, 0UL, 0UL);
  if (setting < 0) return {"NEON", 128};
  return {"SVE", (static_cast<uint32_t>(setting) & kLengthBytesMask) * 8};
}

// An emulator gives the ids of the CPU that it plays.
bool IsCpuEmulated() { return false; }

uint64_t NativeCodeAddressMask() {
  // Bit 55 tells user addresses from the kernel's, so this is a user address with every other bit set.
  uint64_t mask = (uint64_t{1} << 55) - 1;
  // Hint 7 is XPACLRI, which strips the authentication bits from x30, and does nothing on a CPU without them.
  asm("mov x30, %0\n\thint #7\n\tmov %0, x30" : "+r"(mask) : : "x30");
  return mask;
}

uint64_t ReadVectorGranules(pid_t tid) {
  constexpr uintptr_t kSveRegisterSet = 0x405;  // NT_ARM_SVE, which is refused on a CPU without SVE.
  constexpr unsigned kGranuleBytes = 8;
  SveHeader header{};
  iovec buffer{&header, sizeof header};
  if (ptrace(PTRACE_GETREGSET, tid, kSveRegisterSet, &buffer) != 0) return 0;
  if (buffer.iov_len != sizeof header) return 0;
  return header.vector_bytes / kGranuleBytes;
}

}  // namespace xprof
