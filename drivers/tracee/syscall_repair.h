// Finishes a system call that tracing has interrupted.
//
// The kernel discards an ignored signal, unless its receiver is traced. Then the signal ends a wait with
// EINTR or cuts a write short, which the app would never have seen without us. The repair sends the thread
// back to its system call instruction, to wait for the rest of the timeout or to write the remaining bytes.
// When that second attempt ends, the repair makes the two look like the one that the app asked for.
#pragma once

#include <cstdint>
#include <ctime>

#include "drivers/tracee/system_call.h"
#include "drivers/tracee/tracee_registers.h"

namespace xprof {

// There is one for each traced thread, and only that thread's tracer uses it.
class SystemCallRepair {
 public:
  enum class Result : uint8_t {
    kUnharmed,        // The system call was not interrupted, or goes on as if it had not been.
    kTimeoutRenewed,  // It goes on, but its timeout begins again.
    kInterrupted,     // The app sees that it was interrupted.
  };

  // At the start of a system call, if the tracer sees that.
  void Remember(const TraceeRegisters& registers, uint64_t now_ns);
  // When that system call is over.
  void Forget() { start_ = Start::kNotSeen; }
  // At the stop for a signal that the app notices, and which may therefore rightly interrupt a system call.
  void OnNoticedSignal(const TraceeRegisters& registers);

  // At the exit from a system call: whether it ended as a signal would have made it end.
  bool LooksInterrupted(const TraceeRegisters& registers) const;
  // At such an exit, or at the stop for a signal that the app ignores.
  Result Repair(TraceeRegisters& registers);

  // While this is true, the tracer must trace the thread's system calls and pass their stops on.
  bool is_active() const { return state_ == State::kRepeatingWithChanges; }
  // At every stop at the start of a system call, the filter's too.
  void ShortenTimeout(TraceeRegisters& registers, uint64_t now_ns);
  void OnSystemCallExit(TraceeRegisters& registers);

 private:
  enum class State : uint8_t {
    kIdle,                  // Nothing needs undoing. A system call that is repeated as it was counts as this.
    kRepeatingWithChanges,  // The second attempt has other arguments, which must be put back at its exit.
  };
  enum class Start : uint8_t {
    kNotSeen,  // `call_` is stale or was recalled afterwards, and `start_ns_` means nothing.
    kSeen,     // `call_`, `call_sp_` and `start_ns_` are from the entry to a system call.
  };

  bool IsRemembered(const TraceeRegisters& registers) const;
  bool MayBeLeavingHandler(const TraceeRegisters& registers) const;
  bool RecallUnseen(TraceeRegisters& registers);
  Result PrepareTimeout(const TraceeRegisters& registers, SystemCall& rest);
  bool PrepareTimespec(const TraceeRegisters& registers, uint64_t apps_address);

  State state_ = State::kIdle;
  Start start_ = Start::kNotSeen;
  SystemCall call_;  // As the app made it.
  uint64_t call_sp_ = 0;
  uint64_t start_ns_ = 0;
  int64_t written_bytes_ = 0;  // By the first attempt.

  // Where the thread was at the last signal that it noticed.
  uint64_t noticed_sp_ = 0;
  uint64_t noticed_pc_ = 0;

  // The app's own timespec may be constant or shared, so the remaining time goes into borrowed stack memory.
  uint64_t scratch_address_ = 0;  // Zero when none is borrowed.
  timespec whole_timeout_{};
  timespec saved_scratch_{};
};

}  // namespace xprof
