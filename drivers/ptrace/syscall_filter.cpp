#include "drivers/ptrace/syscall_filter.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "drivers/tracee/ptrace_constants.h"
#include "drivers/tracee/syscall_timeout.h"
#include "target/arch/native.h"

namespace xprof {
namespace {

// From prctl(2) and seccomp(2). The headers of Linux 2.6.38 have none of these.
constexpr int kSetNoNewPrivileges = 38;               // PR_SET_NO_NEW_PRIVS
constexpr uint32_t kSeccompModeStrict = 1;            // SECCOMP_MODE_STRICT
constexpr uint32_t kSeccompSetModeStrict = 0;         // SECCOMP_SET_MODE_STRICT
constexpr uint32_t kSeccompSetModeFilter = 1;         // SECCOMP_SET_MODE_FILTER
constexpr uint32_t kSeccompAllowSpeculation = 4;      // SECCOMP_FILTER_FLAG_SPEC_ALLOW, Linux 4.17
constexpr uint32_t kSeccompReturnAllow = 0x7fff0000;  // SECCOMP_RET_ALLOW
constexpr uint32_t kSeccompReturnTrace = 0x7ff00000;  // SECCOMP_RET_TRACE

// The kernel's seccomp_data, which is the filter's input.
struct SeccompData {
  int32_t number;
  uint32_t architecture;
  uint64_t pc;
  uint64_t arguments[kSystemCallArgumentCount];
};

// A filter reads 32 bits at a time. Every target is little-endian, so an argument's lower half comes first.
constexpr uint32_t LowerHalf(size_t argument) {
  return static_cast<uint32_t>(offsetof(SeccompData, arguments) + argument * sizeof(uint64_t));
}
constexpr uint32_t UpperHalf(size_t argument) { return LowerHalf(argument) + sizeof(uint32_t); }

// A 32-bit program has other system call numbers, and is not sampled anyway.
void AllowOtherArchitectures(BpfBuilder& filter, const TraceeAbi& abi) {
  BpfBuilder::Label native;
  filter.Load(offsetof(SeccompData, architecture));
  filter.JumpIf(BPF_JEQ, abi.audit_architecture, native);
  filter.Return(kSeccompReturnAllow);
  filter.Place(native);
}

// Stops at the system call if the 32 bits at `offset` pass the test.
void TraceIf(BpfBuilder& filter, long number, uint32_t offset, uint16_t test, uint32_t value) {
  BpfBuilder::Label next_rule;
  filter.Load(offsetof(SeccompData, number));
  filter.JumpUnless(BPF_JEQ, static_cast<uint32_t>(number), next_rule);
  filter.Load(offset);
  filter.JumpUnless(test, value, next_rule);
  filter.Return(kSeccompReturnTrace);
  filter.Place(next_rule);
}

// New code changes what addresses mean.
void TraceNewCode(BpfBuilder& filter) {
  constexpr size_t kProtectionArgument = 2;
  for (const long number : {SYS_mmap, SYS_mprotect}) {
    TraceIf(filter, number, LowerHalf(kProtectionArgument), BPF_JSET, PROT_EXEC);
  }
}

// To give an interrupted wait the rest of its timeout, the tracer must have seen it start.
void TraceWaitsThatMayBlock(BpfBuilder& filter) {
  for (const TimedSystemCall& timed : kTimedSystemCalls) {
    TraceIf(filter, timed.number, LowerHalf(timed.timeout_argument), BPF_JGT, /*value=*/0);
    if (timed.form == TimeoutForm::kTimespec) {
      TraceIf(filter, timed.number, UpperHalf(timed.timeout_argument), BPF_JGT, /*value=*/0);
    }
  }
}

// Where the result replaces the descriptor, a write that is cut short can be finished only if it was seen to
// start. A write of up to PIPE_BUF bytes to a pipe is never cut short.
void TraceLongWrites(BpfBuilder& filter, const TraceeAbi& abi) {
  constexpr size_t kByteCountArgument = 2;
  const uint32_t longest_unseen_bytes = abi.arguments_survive() ? UINT32_MAX : PIPE_BUF;
  for (const long number : {SYS_write, SYS_sendto}) {
    TraceIf(filter, number, LowerHalf(kByteCountArgument), BPF_JGT, longest_unseen_bytes);
  }
}

// See leak_checks.h.
void TraceStartOfLeakCheck(BpfBuilder& filter) {
  TraceIf(filter, SYS_clone, LowerHalf(0), BPF_JSET, CLONE_UNTRACED);
}

// These fail because of the driver, which the user must be told.
void TraceWhatTracingBreaks(BpfBuilder& filter) {
  TraceIf(filter, SYS_ptrace, LowerHalf(0), BPF_JEQ, PTRACE_TRACEME);
  TraceIf(filter, SYS_ptrace, LowerHalf(0), BPF_JEQ, PTRACE_ATTACH);
  TraceIf(filter, SYS_ptrace, LowerHalf(0), BPF_JEQ, kPtraceSeize);
  TraceIf(filter, SYS_prctl, LowerHalf(0), BPF_JEQ, PR_SET_SECCOMP);
  TraceIf(filter, kNativeSystemCalls.seccomp, LowerHalf(0), BPF_JEQ, kSeccompSetModeStrict);
}

bool TryToInstall(const sock_fprog& program) {
  return syscall(kNativeSystemCalls.seccomp, kSeccompSetModeFilter, kSeccompAllowSpeculation, &program) == 0;
}

}  // namespace

void BuildSystemCallFilter(const TraceeAbi& abi, BpfBuilder& filter) {
  AllowOtherArchitectures(filter, abi);
  TraceNewCode(filter);
  TraceWaitsThatMayBlock(filter);
  TraceLongWrites(filter, abi);
  TraceStartOfLeakCheck(filter);
  TraceWhatTracingBreaks(filter);
  filter.Return(kSeccompReturnAllow);
}

void InstallSystemCallFilter() {
  BpfBuilder filter;
  BuildSystemCallFilter(kNativeTraceeAbi, filter);
  const sock_fprog program = filter.program();

  // An ordinary user must first give up set-user-ID programs, which tracing has disarmed already.
  const bool is_installed = TryToInstall(program);
  if (!is_installed && errno == EACCES) {
    const bool has_given_up_privileges = prctl(kSetNoNewPrivileges, 1, 0, 0, 0) == 0;
    if (has_given_up_privileges) TryToInstall(program);
  }

  // This changes no memory. It only makes the first stop, if there is a filter now.
  syscall(SYS_mprotect, /*address=*/nullptr, /*length=*/0, PROT_EXEC);
}

bool AsksForStrictMode(const SystemCall& call) {
  const auto operation = static_cast<uint32_t>(call.arguments[0]);
  if (call.number == SYS_prctl) return operation == PR_SET_SECCOMP && call.arguments[1] == kSeccompModeStrict;
  if (call.number != kNativeSystemCalls.seccomp) return false;

  // libseccomp passes a flag to see whether the system call exists, and expects the refusal.
  const uint64_t flags = call.arguments[1];
  return operation == kSeccompSetModeStrict && flags == 0;
}

}  // namespace xprof
