// What makes the traced threads stop for samples, in place of the ptrace driver's own timers and signals.
#pragma once

#include <csignal>
#include <cstdint>

#include "drivers/ptrace/stop_sampler.h"
#include "drivers/ptrace/traced_thread.h"
#include "drivers/tracee/tracee_registers.h"

namespace xprof {

// A StopHandler calls it, on the tracer's thread.
class StopSource {
 public:
  virtual ~StopSource() = default;

  // The thread is new or has called exec, and has run none of its own code since.
  virtual void OnThreadBegins(TaskId task) = 0;
  // The thread has ended, has called exec, or is about to be let go. It must get no further signal.
  virtual void OnThreadEnds(TaskId task) = 0;

  // Whether the source has caused this signal, which the app must then never get.
  virtual bool OwnsSignal(TaskId task, const siginfo_t& info) const = 0;
  // At the stop for such a signal.
  virtual void TakeSamples(TaskId task, const TraceeRegisters& registers, StopSampler& sampler) = 0;
};

}  // namespace xprof
