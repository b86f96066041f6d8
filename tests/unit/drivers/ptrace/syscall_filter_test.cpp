#include "drivers/ptrace/syscall_filter.h"

#include <gmock/gmock.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <climits>

#include "tests/unit/drivers/tracee/fake_kernel.h"

namespace xprof {
namespace {

bool PassesBpfTest(const sock_filter& jump, uint32_t value) {
  if (BPF_OP(jump.code) == BPF_JEQ) return value == jump.k;
  if (BPF_OP(jump.code) == BPF_JGT) return value > jump.k;
  EXPECT_EQ(BPF_OP(jump.code), BPF_JSET);
  return (value & jump.k) != 0;
}

// Runs a program as the kernel's Documentation/networking/filter.rst describes it.
uint32_t RunBpf(const sock_fprog& program, const seccomp_data& input) {
  uint32_t accumulator = 0;
  for (size_t next = 0; next < program.len; ++next) {
    const sock_filter& instruction = program.filter[next];
    if (instruction.code == (BPF_RET | BPF_K)) return instruction.k;
    if (instruction.code == (BPF_LD | BPF_W | BPF_ABS)) {
      std::memcpy(&accumulator, reinterpret_cast<const char*>(&input) + instruction.k, sizeof accumulator);
    } else {
      EXPECT_EQ(BPF_CLASS(instruction.code), BPF_JMP);
      next += PassesBpfTest(instruction, accumulator) ? instruction.jt : instruction.jf;
    }
  }
  ADD_FAILURE() << "the program has run past its end";
  return SECCOMP_RET_KILL;
}

bool FilterStops(const SystemCall& call, const TraceeAbi& abi = kFakeX86.abi,
                 uint32_t architecture = AUDIT_ARCH_X86_64) {
  BpfBuilder filter;
  BuildSystemCallFilter(abi, filter);
  seccomp_data input{};
  input.nr = static_cast<int>(call.number);
  input.arch = architecture;
  std::copy(call.arguments.begin(), call.arguments.end(), input.args);
  const uint32_t action = RunBpf(filter.program(), input);
  EXPECT_TRUE(action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_TRACE) << action;
  return action == SECCOMP_RET_TRACE;
}

TEST(SystemCallFilter, OnlyExecutableMemoryStops) {
  for (const long number : {SYS_mmap, SYS_mprotect}) {
    EXPECT_TRUE(FilterStops({number, {0, 4096, PROT_READ | PROT_EXEC}}));
    EXPECT_FALSE(FilterStops({number, {PROT_EXEC, PROT_EXEC, PROT_READ | PROT_WRITE, PROT_EXEC}}));
  }
}

TEST(SystemCallFilter, AWaitStopsUnlessItsTimeoutIsZero) {
  EXPECT_TRUE(FilterStops({SYS_epoll_pwait, {3, 1, 1, 100}}));
  EXPECT_FALSE(FilterStops({SYS_epoll_pwait, {3, 1, 1, 0, 1, 1}}));
  EXPECT_FALSE(FilterStops({SYS_rt_sigtimedwait, {1, 1, 0, 8}}));
}

TEST(SystemCallFilter, EitherHalfOfAPointerToATimeoutMayBeZero) {
  for (const uint64_t address : {uint64_t{0x1000}, uint64_t{0x7f} << 32}) {
    EXPECT_TRUE(FilterStops({SYS_rt_sigtimedwait, {0, 0, address}}));
    EXPECT_TRUE(FilterStops({SYS_semtimedop, {0, 0, 0, address}}));
    EXPECT_TRUE(FilterStops({SYS_epoll_pwait2, {0, 0, 0, address}}));
    EXPECT_TRUE(FilterStops({SYS_io_getevents, {0, 0, 0, 0, address}}));
  }
}

TEST(SystemCallFilter, LongWritesStopOnlyWhereTheResultReplacesTheDescriptor) {
  for (const long number : {SYS_write, SYS_sendto}) {
    EXPECT_FALSE(FilterStops({number, {1, 0, 1 << 30}}));
    EXPECT_FALSE(FilterStops({number, {1, 0, PIPE_BUF}}, kFakeArm.abi, AUDIT_ARCH_AARCH64));
    EXPECT_TRUE(FilterStops({number, {1, 0, PIPE_BUF + 1}}, kFakeArm.abi, AUDIT_ARCH_AARCH64));
  }
}

TEST(SystemCallFilter, LeakChecksDebuggersAndStrictModeAreSeenComing) {
  EXPECT_TRUE(FilterStops({SYS_clone, {CLONE_VM | CLONE_UNTRACED}}));
  EXPECT_FALSE(FilterStops({SYS_clone, {CLONE_VM | CLONE_THREAD}}));
  for (const uint64_t request : {PTRACE_TRACEME, PTRACE_ATTACH, PTRACE_SEIZE}) {
    EXPECT_TRUE(FilterStops({SYS_ptrace, {request}})) << request;
  }
  EXPECT_FALSE(FilterStops({SYS_ptrace, {PTRACE_CONT}}));
  EXPECT_TRUE(FilterStops({SYS_prctl, {PR_SET_SECCOMP}}));
  EXPECT_FALSE(FilterStops({SYS_prctl, {PR_SET_NAME}}));
  EXPECT_TRUE(FilterStops({SYS_seccomp, {SECCOMP_SET_MODE_STRICT}}));
  EXPECT_FALSE(FilterStops({SYS_seccomp, {SECCOMP_SET_MODE_FILTER}}));
}

TEST(SystemCallFilter, EverydaySystemCallsAnd32BitProgramsNeverStop) {
  constexpr uint64_t kAll = UINT64_MAX;
  for (const long number : {SYS_read, SYS_futex, SYS_openat, SYS_munmap, SYS_getpid, SYS_timer_create}) {
    EXPECT_FALSE(FilterStops({number, {kAll, kAll, kAll, kAll, kAll, kAll}})) << number;
  }
  EXPECT_FALSE(FilterStops({SYS_mmap, {0, 0, PROT_EXEC}}, kFakeX86.abi, AUDIT_ARCH_I386));
}

TEST(SystemCallFilter, LibseccompsTrialIsNoRequestForStrictMode) {
  EXPECT_TRUE(AsksForStrictMode({SYS_prctl, {PR_SET_SECCOMP, SECCOMP_MODE_STRICT}}));
  EXPECT_FALSE(AsksForStrictMode({SYS_prctl, {PR_SET_SECCOMP, SECCOMP_MODE_FILTER}}));
  EXPECT_TRUE(AsksForStrictMode({SYS_seccomp, {SECCOMP_SET_MODE_STRICT, 0}}));
  EXPECT_FALSE(AsksForStrictMode({SYS_seccomp, {SECCOMP_SET_MODE_STRICT, 1}}));
}

}  // namespace
}  // namespace xprof
