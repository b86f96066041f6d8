#include "drivers/ptrace/call_repair.h"

#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "drivers/proc_files.h"
#include "drivers/ptrace/timer_installer.h"
#include "target/protocol/posix.h"

namespace xprof {
namespace {

constexpr bool kArgumentsSurvive = kNativeArchitecture == Architecture::kX86_64;

bool IsWrite(long number) { return number == SYS_write || number == SYS_sendto; }

bool IsEpollWait(long number) {
#ifdef SYS_epoll_wait
  if (number == SYS_epoll_wait) return true;
#endif
  return number == SYS_epoll_pwait;
}

uint64_t Bit(int signal) { return uint64_t{1} << (signal - 1); }

}  // namespace

bool IsUnnoticedSignal(TaskId task, int signal) {
  if (signal == SIGPIPE || signal == SIGXFSZ) return false;  // The call raised these itself.
  const std::string status = ReadSmallFile(TaskPath(task, "status"));
  const auto set = [&](const char* name) {
    return std::strtoull(FieldOf(status, name).c_str(), nullptr, 16);
  };
  const uint64_t ignored_by_default = Bit(SIGCHLD) | Bit(SIGURG) | Bit(SIGWINCH) | Bit(SIGCONT);
  // Our own signal never reaches the app either, and may be waiting behind this one.
  const uint64_t ignored = Bit(kSampleSignal) | set("SigIgn") | (ignored_by_default & ~set("SigCgt"));
  const uint64_t waiting = (set("SigPnd") | set("ShdPnd")) & ~set("SigBlk");
  return (ignored & Bit(signal)) != 0 && (waiting & ~ignored) == 0;
}

void CallRepair::Remember(const TraceeRegisters& registers, uint64_t now_ns) {
  if (active_) return;
  call_ = registers.call();
  call_sp_ = registers.sp();
  start_ns_ = now_ns;
  was_seen_starting_ = true;
}

void CallRepair::Resume(TraceeRegisters& registers, uint64_t now_ns) {
  if (active_ || !registers.IsLeavingCall()) return;
  if (!IsRemembered(registers)) {
    if (!kArgumentsSurvive) return;
    Remember(registers, now_ns);
    was_seen_starting_ = false;  // So the next call that looks the same is not taken for this one.
  }
  const int64_t result = registers.result();
  SystemCall rest = call_;
  written_ = 0;
  if (IsWrite(call_.number) && result > 0 && static_cast<uint64_t>(result) < call_.arguments[2]) {
    written_ = result;
    rest.arguments[1] += static_cast<uint64_t>(result);
    rest.arguments[2] -= static_cast<uint64_t>(result);
  } else if (result != -EINTR || call_.number == SYS_close || call_.number == SYS_connect) {
    return;  // Those two have had their effect, and must not be repeated.
  } else if (IsEpollWait(call_.number) && static_cast<int32_t>(call_.arguments[3]) > 0) {
    const uint64_t timeout_ms = static_cast<uint32_t>(call_.arguments[3]);
    rest.arguments[3] = timeout_ms - std::min(timeout_ms, (now_ns - start_ns_) / kMillisecond);
  }
  registers.Reissue(rest);
  registers.Store();
  active_ = rest.arguments != call_.arguments;
}

void CallRepair::OnCallExit(TraceeRegisters& registers) {
  if (registers.sp() != call_sp_) return;  // A signal handler's call came in between.
  const int64_t result = registers.result();
  registers.SetResult(call_, written_ > 0 ? written_ + std::max<int64_t>(result, 0) : result);
  registers.Store();
  active_ = false;
}

bool CallRepair::IsRemembered(const TraceeRegisters& registers) const {
  const SystemCall now = registers.call();
  const int first = kArgumentsSurvive ? 0 : 1;
  return was_seen_starting_ && registers.sp() == call_sp_ && now.number == call_.number &&
         std::equal(now.arguments.begin() + first, now.arguments.end(), call_.arguments.begin() + first);
}

}  // namespace xprof
