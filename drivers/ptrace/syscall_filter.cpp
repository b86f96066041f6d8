#include "drivers/ptrace/syscall_filter.h"

#include <linux/filter.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdint>

#include "drivers/tracee/syscall_timeout.h"
#include "drivers/tracee/tracee_registers.h"

namespace xprof {
namespace {

// From seccomp(2); the headers of Linux 2.6.38 have none of these.
constexpr int kSetNoNewPrivileges = 38;
constexpr unsigned kSetModeFilter = 1;
constexpr unsigned kAllowSpeculation = 4;
constexpr uint32_t kAllow = 0x7fff0000;
constexpr uint32_t kTrace = 0x7ff00000;

#if defined(__aarch64__)
constexpr uint32_t kAuditArchitecture = 0xc00000b7;
// arm64 overwrites the descriptor argument with the result, so a write can be finished only if it was seen.
constexpr uint32_t kLongestUnseenWrite = PIPE_BUF;
#else
constexpr uint32_t kAuditArchitecture = 0xc000003e;
constexpr uint32_t kLongestUnseenWrite = UINT32_MAX;
#endif

// Offsets in struct seccomp_data. Arguments are read by the half, the lower one first.
constexpr uint32_t kNumberOffset = 0;
constexpr uint32_t kArchitectureOffset = 4;
constexpr uint32_t LowerHalf(size_t argument) { return static_cast<uint32_t>(16 + 8 * argument); }
constexpr uint32_t UpperHalf(size_t argument) { return LowerHalf(argument) + 4; }

// Allocates nothing, since it is built between fork and exec.
class FilterProgram {
 public:
  FilterProgram() {
    Load(kArchitectureOffset);
    Jump(BPF_JEQ, kAuditArchitecture, /*skipped_if_true=*/1, /*skipped_if_false=*/0);
    Return(kAllow);
  }

  // Stops at the call if the word at `offset` passes the test.
  void TraceIf(long call, uint32_t offset, uint16_t test, uint32_t value) {
    Load(kNumberOffset);
    Jump(BPF_JEQ, static_cast<uint32_t>(call), /*skipped_if_true=*/0, /*skipped_if_false=*/3);
    Load(offset);
    Jump(test, value, /*skipped_if_true=*/0, /*skipped_if_false=*/1);
    Return(kTrace);
  }

  sock_fprog Finish() {
    Return(kAllow);
    return {size_, code_.data()};
  }

 private:
  void Load(uint32_t offset) { code_[size_++] = {BPF_LD | BPF_W | BPF_ABS, 0, 0, offset}; }
  void Return(uint32_t action) { code_[size_++] = {BPF_RET | BPF_K, 0, 0, action}; }
  void Jump(uint16_t test, uint32_t value, uint8_t skipped_if_true, uint8_t skipped_if_false) {
    code_[size_++] = {static_cast<uint16_t>(BPF_JMP | test | BPF_K), skipped_if_true, skipped_if_false,
                      value};
  }

  std::array<sock_filter, 160> code_{};
  uint16_t size_ = 0;
};

void AddRules(FilterProgram& filter) {
  // New code, which changes what addresses mean.
  for (const long call : {SYS_mmap, SYS_mprotect}) filter.TraceIf(call, LowerHalf(2), BPF_JSET, PROT_EXEC);
  // Waits that block, whose start is needed to keep their timeout.
  for (const TimedCall& timed : kTimedCalls) {
    filter.TraceIf(timed.number, LowerHalf(timed.argument), BPF_JGT, 0);
    if (timed.form == TimedCall::Form::kTimespec)
      filter.TraceIf(timed.number, UpperHalf(timed.argument), BPF_JGT, 0);
  }
  for (const long call : {SYS_write, SYS_sendto})
    filter.TraceIf(call, LowerHalf(2), BPF_JGT, kLongestUnseenWrite);
  // The start of a leak check.
  filter.TraceIf(SYS_clone, LowerHalf(0), BPF_JSET, CLONE_UNTRACED);
  // Calls that fail because of the driver, which the user must be told.
  filter.TraceIf(SYS_ptrace, LowerHalf(0), BPF_JEQ, PTRACE_TRACEME);
  filter.TraceIf(SYS_ptrace, LowerHalf(0), BPF_JEQ, PTRACE_ATTACH);
  filter.TraceIf(SYS_ptrace, LowerHalf(0), BPF_JEQ, kPtraceSeize);
  filter.TraceIf(SYS_prctl, LowerHalf(0), BPF_JEQ, PR_SET_SECCOMP);
  filter.TraceIf(kSeccompCall, LowerHalf(0), BPF_JEQ, kSeccompSetModeStrict);
}

}  // namespace

void InstallCallFilter() {
  FilterProgram filter;
  AddRules(filter);
  const sock_fprog program = filter.Finish();
  const auto install = [&] {
    return syscall(kSeccompCall, kSetModeFilter, kAllowSpeculation, &program) == 0;
  };
  // An ordinary user must first give up set-user-ID programs, which tracing has disarmed already.
  if (!install() && errno == EACCES && prctl(kSetNoNewPrivileges, 1, 0, 0, 0) == 0) install();
  syscall(SYS_mprotect, nullptr, 0, PROT_EXEC);  // Does nothing but stop.
}

}  // namespace xprof
