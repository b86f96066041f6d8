#include "drivers/tracee/syscall_repair.h"

#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "drivers/tracee/syscall_timeout.h"

namespace xprof {
namespace {

// Of write and of sendto.
constexpr size_t kBufferArgument = 1;
constexpr size_t kLengthArgument = 2;

bool IsInterrupted(const SystemCall& call, int64_t result) {
  const bool is_write = call.number == SYS_write || call.number == SYS_sendto;
  if (is_write && result > 0) return static_cast<uint64_t>(result) < call.arguments[kLengthArgument];
  return result == -EINTR;
}

// A close or a connect has had its effect even when it fails with EINTR.
bool MayBeRepeated(long number) { return number != SYS_close && number != SYS_connect; }

}  // namespace

void SystemCallRepair::Remember(const TraceeRegisters& registers, uint64_t now_ns) {
  if (is_active()) return;
  call_ = registers.system_call();
  call_sp_ = registers.sp();
  start_ns_ = now_ns;
  start_ = Start::kSeen;
}

void SystemCallRepair::OnNoticedSignal(const TraceeRegisters& registers) {
  Forget();
  noticed_sp_ = registers.sp();
  noticed_pc_ = registers.pc();
}

bool SystemCallRepair::LooksInterrupted(const TraceeRegisters& registers) const {
  return !is_active() && IsRemembered(registers) && IsInterrupted(call_, registers.result());
}

SystemCallRepair::Result SystemCallRepair::Repair(TraceeRegisters& registers) {
  if (is_active() || !registers.IsLeavingSystemCall()) return Result::kUnharmed;
  const int64_t first_result = registers.result();
  if (!IsInterrupted(registers.system_call(), first_result)) return Result::kUnharmed;

  if (!IsRemembered(registers)) {
    if (MayBeLeavingHandler(registers)) return Result::kUnharmed;
    if (!RecallUnseen(registers)) return Result::kInterrupted;
  }
  if (!MayBeRepeated(call_.number)) return Result::kInterrupted;

  SystemCall rest = call_;
  Result outcome = Result::kUnharmed;
  written_bytes_ = std::max<int64_t>(first_result, 0);
  if (written_bytes_ > 0) {
    rest.arguments[kBufferArgument] += static_cast<uint64_t>(written_bytes_);
    rest.arguments[kLengthArgument] -= static_cast<uint64_t>(written_bytes_);
    state_ = State::kRepeatingWithChanges;
  } else {
    outcome = PrepareTimeout(registers, rest);
  }

  registers.Reissue(rest);
  registers.Store();
  return outcome;
}

bool SystemCallRepair::IsRemembered(const TraceeRegisters& registers) const {
  const SystemCall shown = registers.system_call();
  if (start_ != Start::kSeen || registers.sp() != call_sp_ || shown.number != call_.number) return false;
  const int first_intact = registers.arguments_survive() ? 0 : 1;
  return std::equal(shown.arguments.begin() + first_intact, shown.arguments.end(),
                    call_.arguments.begin() + first_intact);
}

// Where only the instruction before the pc shows that a thread leaves a system call, a thread that returns
// from a signal handler looks as if it left the interrupted system call once more. That EINTR is rightful.
bool SystemCallRepair::MayBeLeavingHandler(const TraceeRegisters& registers) const {
  return !registers.arguments_survive() && registers.sp() == noticed_sp_ && registers.pc() == noticed_pc_;
}

bool SystemCallRepair::RecallUnseen(TraceeRegisters& registers) {
  start_ = Start::kNotSeen;  // So that the next system call that looks the same is not taken for this one.
  call_sp_ = registers.sp();
  return registers.RecallSystemCall(call_);
}

SystemCallRepair::Result SystemCallRepair::PrepareTimeout(const TraceeRegisters& registers,
                                                          SystemCall& rest) {
  const TimedSystemCall* timed = FindTimedSystemCall(call_.number);
  if (timed == nullptr) {
    // Apart from semop, the others fail with EINTR only for a timeout that is kept elsewhere, as a socket's
    // is.
    return call_.number == SYS_semop ? Result::kUnharmed : Result::kTimeoutRenewed;
  }

  uint64_t& argument = rest.arguments[timed->timeout_argument];
  if (!HasTimeout(timed->form, argument)) return Result::kUnharmed;
  if (start_ != Start::kSeen) return Result::kTimeoutRenewed;

  if (timed->form == TimeoutForm::kTimespec) {
    if (!PrepareTimespec(registers, argument)) return Result::kTimeoutRenewed;
    argument = scratch_address_;
  }
  state_ = State::kRepeatingWithChanges;
  return Result::kUnharmed;
}

// False if the thread's memory cannot be read.
bool SystemCallRepair::PrepareTimespec(const TraceeRegisters& registers, uint64_t apps_address) {
  TraceeAccess& access = registers.access();
  const uint64_t scratch_address = ScratchAddress(call_sp_, sizeof(timespec));
  if (!access.ReadMemory(registers.tid(), apps_address, &whole_timeout_, sizeof whole_timeout_)) return false;
  if (!access.ReadMemory(registers.tid(), scratch_address, &saved_scratch_, sizeof saved_scratch_))
    return false;

  scratch_address_ = scratch_address;
  return true;
}

// The timeout is shortened only now, so that the stops on the way here count against it. On a crowded host
// each takes tens of milliseconds. Also, a signal handler that came in between would have written over a
// timespec in borrowed memory.
void SystemCallRepair::ShortenTimeout(TraceeRegisters& registers, uint64_t now_ns) {
  SystemCall rest = registers.system_call();
  const bool is_second_attempt = registers.sp() == call_sp_ && rest.number == call_.number;
  const TimedSystemCall* timed = FindTimedSystemCall(call_.number);
  if (!is_second_attempt || timed == nullptr) return;

  const uint64_t elapsed_ns = now_ns - start_ns_;
  if (timed->form == TimeoutForm::kTimespec) {
    const timespec remaining = RemainingTimespec(whole_timeout_, elapsed_ns);
    registers.access().WriteMemory(registers.tid(), scratch_address_, &remaining, sizeof remaining);
    return;
  }
  const size_t argument = timed->timeout_argument;
  rest.arguments[argument] = RemainingMilliseconds(call_.arguments[argument], elapsed_ns);
  registers.ReplaceSystemCall(rest);
  registers.Store();
}

void SystemCallRepair::OnSystemCallExit(TraceeRegisters& registers) {
  if (registers.sp() != call_sp_) return;  // This is a system call of a signal handler that came in between.

  if (scratch_address_ != 0) {
    registers.access().WriteMemory(registers.tid(), scratch_address_, &saved_scratch_, sizeof saved_scratch_);
    scratch_address_ = 0;
  }

  // A write that fails after some bytes returns their number, as it would have in one attempt.
  int64_t result = registers.result();
  if (written_bytes_ > 0) result = written_bytes_ + std::max<int64_t>(result, 0);
  registers.SetResult(call_, result);
  registers.Store();
  state_ = State::kIdle;
}

}  // namespace xprof
