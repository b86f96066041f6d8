// A signal that the app should never have noticed ends a wait with EINTR or cuts a write short. This sends
// the thread back to finish the call.
#pragma once

#include <cstdint>

#include "drivers/ptrace/tracee.h"

namespace xprof {

// One per thread.
class CallRepair {
 public:
  // At the start of a call.
  void Remember(const TraceeRegisters& registers, uint64_t now_ns);
  // When the call is over, or the app has noticed a signal.
  void Forget() { was_seen_starting_ = false; }

  // At a call's exit: whether it ended as a signal would have made it.
  bool LooksInterrupted(const TraceeRegisters& registers) const;
  // At the call's exit, or at the stop for the signal.
  void Resume(TraceeRegisters& registers, uint64_t now_ns);

  // While true, the thread's calls must be traced and their exits passed on.
  bool active() const { return active_; }
  void OnCallExit(TraceeRegisters& registers);

 private:
  bool IsRemembered(const TraceeRegisters& registers) const;

  SystemCall call_;
  uint64_t call_sp_ = 0;
  uint64_t start_ns_ = 0;
  int64_t written_ = 0;
  bool active_ = false;
  bool was_seen_starting_ = false;
};

}  // namespace xprof
