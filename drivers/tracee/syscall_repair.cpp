#include "drivers/tracee/syscall_repair.h"

#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "drivers/tracee/syscall_timeout.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

bool IsWrite(long number) { return number == SYS_write || number == SYS_sendto; }

bool IsInterrupted(const SystemCall& call, int64_t result) {
  if (IsWrite(call.number) && result > 0) return static_cast<uint64_t>(result) < call.arguments[2];
  return result == -EINTR;
}

// Those two have had their effect.
bool MayBeRepeated(long number) { return number != SYS_close && number != SYS_connect; }

timespec Subtract(timespec timeout, uint64_t elapsed_ns) {
  const timespec elapsed = ToTimespec(elapsed_ns);
  timeout.tv_sec -= elapsed.tv_sec;
  timeout.tv_nsec -= elapsed.tv_nsec;
  if (timeout.tv_nsec < 0) {
    timeout.tv_nsec += static_cast<long>(kSecond);
    --timeout.tv_sec;
  }
  return timeout.tv_sec < 0 ? timespec{} : timeout;
}

}  // namespace

void CallRepair::Remember(const TraceeRegisters& registers, uint64_t now_ns) {
  if (active_) return;
  call_ = registers.call();
  call_sp_ = registers.sp();
  start_ns_ = now_ns;
  was_seen_starting_ = true;
}

void CallRepair::OnNoticedSignal(const TraceeRegisters& registers) {
  Forget();
  noticed_sp_ = registers.sp();
  noticed_pc_ = registers.pc();
}

bool CallRepair::LooksInterrupted(const TraceeRegisters& registers) const {
  return !active_ && IsRemembered(registers) && IsInterrupted(call_, registers.result());
}

CallRepair::Result CallRepair::Resume(TraceeRegisters& registers, uint64_t now_ns) {
  if (active_ || !registers.IsLeavingCall()) return Result::kUnharmed;
  const int64_t result = registers.result();
  if (!IsInterrupted(registers.call(), result)) return Result::kUnharmed;
  if (!IsRemembered(registers)) {
    // On arm64 a thread that returns from a handler looks as if it left the call once more.
    const bool may_leave_handler = registers.sp() == noticed_sp_ && registers.pc() == noticed_pc_;
    if (!kArgumentsSurvive && may_leave_handler) return Result::kUnharmed;
    if (!RecallUnseen(registers)) return Result::kInterrupted;
  }
  if (!MayBeRepeated(call_.number)) return Result::kInterrupted;
  SystemCall rest = call_;
  Result outcome = Result::kUnharmed;
  written_ = std::max<int64_t>(result, 0);
  if (written_ > 0) {
    rest.arguments[1] += static_cast<uint64_t>(written_);
    rest.arguments[2] -= static_cast<uint64_t>(written_);
    active_ = true;
  } else {
    outcome = ShortenTimeout(registers.tid(), now_ns, rest);
  }
  registers.Reissue(rest);
  registers.Store();
  return outcome;
}

bool CallRepair::RecallUnseen(TraceeRegisters& registers) {
  was_seen_starting_ = false;  // So the next call that looks the same is not taken for this one.
  call_sp_ = registers.sp();
  return registers.RecallCall(call_);
}

CallRepair::Result CallRepair::ShortenTimeout(pid_t tid, uint64_t now_ns, SystemCall& rest) {
  const TimedCall* timed = FindTimedCall(call_.number);
  // Other calls fail with EINTR only for a timeout that is kept elsewhere, as a socket's is.
  if (timed == nullptr) return call_.number == SYS_semop ? Result::kUnharmed : Result::kTimeoutRenewed;
  uint64_t& argument = rest.arguments[timed->argument];
  const bool is_in_milliseconds = timed->form == TimedCall::Form::kMilliseconds;
  const bool has_timeout = is_in_milliseconds ? static_cast<int32_t>(argument) > 0 : argument != 0;
  if (!has_timeout) return Result::kUnharmed;
  if (!was_seen_starting_) return Result::kTimeoutRenewed;
  const uint64_t elapsed_ns = now_ns - start_ns_;
  if (is_in_milliseconds) {
    const uint64_t timeout_ms = static_cast<uint32_t>(argument);
    argument = timeout_ms - std::min(timeout_ms, elapsed_ns / kMillisecond);
  } else {
    const uint64_t address = ScratchAddress(call_sp_, sizeof timeout_);
    if (!ReadTraceeMemory(tid, argument, &timeout_, sizeof timeout_) ||
        !ReadTraceeMemory(tid, address, &saved_bytes_, sizeof saved_bytes_))
      return Result::kTimeoutRenewed;
    timeout_ = Subtract(timeout_, elapsed_ns);
    timeout_address_ = address;
    argument = address;
  }
  active_ = true;  // Even if nothing was taken off, or many signals in a row would each renew the timeout.
  return Result::kUnharmed;
}

// Only now, since a signal handler that came in between would have written over it.
void CallRepair::OnCallEntry(const TraceeRegisters& registers) {
  if (timeout_address_ != 0 && registers.sp() == call_sp_)
    WriteTraceeMemory(registers.tid(), timeout_address_, &timeout_, sizeof timeout_);
}

void CallRepair::OnCallExit(TraceeRegisters& registers) {
  if (registers.sp() != call_sp_) return;  // A signal handler's call came in between.
  if (timeout_address_ != 0)
    WriteTraceeMemory(registers.tid(), timeout_address_, &saved_bytes_, sizeof saved_bytes_);
  timeout_address_ = 0;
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
