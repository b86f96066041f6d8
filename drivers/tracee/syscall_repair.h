// A signal that the app should never have noticed ends a wait with EINTR or cuts a write short. This sends
// the thread back to finish the call.
#pragma once

#include <cstdint>
#include <ctime>

#include "drivers/tracee/tracee_registers.h"

namespace xprof {

// One per thread.
class CallRepair {
 public:
  enum class Result : uint8_t {
    kUnharmed,        // The call was not interrupted, or goes on as if it had not been.
    kTimeoutRenewed,  // It goes on, but its timeout begins again.
    kInterrupted,     // The app sees that it was interrupted.
  };

  // At the start of a call.
  void Remember(const TraceeRegisters& registers, uint64_t now_ns);
  // When the call is over.
  void Forget() { was_seen_starting_ = false; }
  // At the stop for a signal that the app notices, which may rightly interrupt a call.
  void OnNoticedSignal(const TraceeRegisters& registers);

  // At a call's exit: whether it ended as a signal would have made it.
  bool LooksInterrupted(const TraceeRegisters& registers) const;
  // At the call's exit, or at the stop for the signal.
  Result Resume(TraceeRegisters& registers, uint64_t now_ns);

  // While true, the thread's calls must be traced and their stops passed on.
  bool active() const { return active_; }
  void OnCallEntry(const TraceeRegisters& registers);
  void OnCallExit(TraceeRegisters& registers);

 private:
  bool IsRemembered(const TraceeRegisters& registers) const;
  bool RecallUnseen(TraceeRegisters& registers);
  Result ShortenTimeout(pid_t tid, uint64_t now_ns, SystemCall& rest);

  SystemCall call_;
  uint64_t call_sp_ = 0;
  uint64_t start_ns_ = 0;
  int64_t written_ = 0;
  bool active_ = false;
  bool was_seen_starting_ = false;
  uint64_t noticed_sp_ = 0;
  uint64_t noticed_pc_ = 0;

  // The app's own timespec may be constant or shared, so what is left of it goes below the stack's red zone.
  uint64_t timeout_address_ = 0;
  timespec timeout_{};
  timespec saved_bytes_{};
};

}  // namespace xprof
