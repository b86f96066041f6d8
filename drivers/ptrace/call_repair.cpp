#include "drivers/ptrace/call_repair.h"

#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "target/protocol/posix.h"

namespace xprof {
namespace {

bool IsWrite(long number) { return number == SYS_write || number == SYS_sendto; }

bool IsEpollWait(long number) {
#ifdef SYS_epoll_wait
  if (number == SYS_epoll_wait) return true;
#endif
  return number == SYS_epoll_pwait;
}

bool IsInterrupted(const SystemCall& call, int64_t result) {
  if (IsWrite(call.number) && result > 0) return static_cast<uint64_t>(result) < call.arguments[2];
  // Those two have had their effect, and must not be repeated.
  return result == -EINTR && call.number != SYS_close && call.number != SYS_connect;
}

}  // namespace

void CallRepair::Remember(const TraceeRegisters& registers, uint64_t now_ns) {
  if (active_) return;
  call_ = registers.call();
  call_sp_ = registers.sp();
  start_ns_ = now_ns;
  was_seen_starting_ = true;
}

bool CallRepair::LooksInterrupted(const TraceeRegisters& registers) const {
  return !active_ && IsRemembered(registers) && IsInterrupted(call_, registers.result());
}

void CallRepair::Resume(TraceeRegisters& registers, uint64_t now_ns) {
  if (active_ || !registers.IsLeavingCall()) return;
  if (!IsRemembered(registers)) {
    if (!kArgumentsSurvive) return;
    Remember(registers, now_ns);
    was_seen_starting_ = false;  // So the next call that looks the same is not taken for this one.
  }
  const int64_t result = registers.result();
  if (!IsInterrupted(call_, result)) return;
  SystemCall rest = call_;
  written_ = std::max<int64_t>(result, 0);
  if (written_ > 0) {
    rest.arguments[1] += static_cast<uint64_t>(written_);
    rest.arguments[2] -= static_cast<uint64_t>(written_);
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
