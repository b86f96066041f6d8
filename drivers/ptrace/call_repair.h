// The kernel discards an ignored signal unless the thread is traced. Then it wakes the thread, which ends a
// wait with EINTR or cuts a write short. This sends the thread back to finish the call.
#pragma once

#include <cstdint>

#include "drivers/ptrace/tracee.h"
#include "target/record/sample_sink.h"

namespace xprof {

// Whether the thread would never have noticed `signal`, and has no other waiting that it would notice.
bool IsUnnoticedSignal(TaskId task, int signal);

// One per thread.
class CallRepair {
 public:
  // When the filter stops a call.
  void Remember(const TraceeRegisters& registers, uint64_t now_ns);
  // At the stop for a signal that should have gone unnoticed.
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
