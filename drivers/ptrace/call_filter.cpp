#include "drivers/ptrace/call_filter.h"

#include <linux/filter.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdint>

namespace xprof {
namespace {

// From seccomp(2); the headers of Linux 2.6.38 have none of these.
constexpr int kSetNoNewPrivileges = 38;
constexpr unsigned kSetModeFilter = 1;
constexpr unsigned kAllowSpeculation = 4;
constexpr uint32_t kAllow = 0x7fff0000;
constexpr uint32_t kTrace = 0x7ff00000;

#if defined(__aarch64__)
constexpr long kSeccomp = 277;
constexpr uint32_t kAuditArchitecture = 0xc00000b7;
constexpr uint32_t kEpollWait = SYS_epoll_pwait;
// arm64 overwrites the descriptor argument with the result, so a write can be finished only if it was seen.
constexpr uint32_t kLongestUnseenWrite = PIPE_BUF;
#else
constexpr long kSeccomp = 317;
constexpr uint32_t kAuditArchitecture = 0xc000003e;
constexpr uint32_t kEpollWait = SYS_epoll_wait;
constexpr uint32_t kLongestUnseenWrite = UINT32_MAX;
#endif

constexpr sock_filter Load(uint32_t offset) { return {BPF_LD | BPF_W | BPF_ABS, 0, 0, offset}; }
constexpr sock_filter LoadArgument(uint32_t index) { return Load(16 + 8 * index); }
constexpr sock_filter Return(uint32_t action) { return {BPF_RET | BPF_K, 0, 0, action}; }
constexpr sock_filter Skip(uint16_t test, uint32_t value, uint8_t if_true, uint8_t if_false) {
  return {static_cast<uint16_t>(BPF_JMP | test | BPF_K), if_true, if_false, value};
}

}  // namespace

void InstallCallFilter() {
  sock_filter code[] = {
      Load(4),
      Skip(BPF_JEQ, kAuditArchitecture, 0, 13),
      Load(0),
      // New code, which changes what addresses mean.
      Skip(BPF_JEQ, SYS_mmap, 1, 0),
      Skip(BPF_JEQ, SYS_mprotect, 0, 2),
      LoadArgument(2),
      Skip(BPF_JSET, PROT_EXEC, 9, 8),
      // Waits that block, whose start is needed to keep their timeout.
      Skip(BPF_JEQ, kEpollWait, 1, 0),
      Skip(BPF_JEQ, SYS_epoll_pwait, 0, 2),
      LoadArgument(3),
      Skip(BPF_JEQ, 0, 4, 5),
      Skip(BPF_JEQ, SYS_write, 1, 0),
      Skip(BPF_JEQ, SYS_sendto, 0, 2),
      LoadArgument(2),
      Skip(BPF_JGT, kLongestUnseenWrite, 1, 0),
      Return(kAllow),
      Return(kTrace),
  };
  const sock_fprog program{sizeof code / sizeof code[0], code};
  const auto install = [&] { return syscall(kSeccomp, kSetModeFilter, kAllowSpeculation, &program) == 0; };
  // An ordinary user must first give up set-user-ID programs, which tracing has disarmed already.
  if (!install() && errno == EACCES && prctl(kSetNoNewPrivileges, 1, 0, 0, 0) == 0) install();
}

}  // namespace xprof
