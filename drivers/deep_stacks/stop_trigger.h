// What makes a thread stop for a deep stack: an event that overflows once, in user code only, so that the
// stop interrupts no system call. Its signal is SIGSTOP, which no thread can block, wait for or carry through
// an exec, and which the tracer swallows.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "drivers/perf_format/perf_abi.h"
#include "target/base/posix.h"

namespace xprof {

// This is an interface so that tests can script it.
class StopTrigger {
 public:
  virtual ~StopTrigger() = default;

  // False, with errno set, if the kernel refuses.
  virtual bool Open(pid_t tid) = 0;
  // The number of its descriptor, which its signal names even after it is closed.
  virtual int descriptor() const = 0;
  // Only once the thread is traced, or the SIGSTOP would really stop the app.
  virtual void Arm() = 0;
  // How long the thread has run since then.
  virtual uint64_t ReadRunTimeNs() = 0;
  // Waits for a signal that is on its way, so afterwards the signal is either pending or will never come.
  virtual void Close() = 0;
};

class PerfStopTrigger final : public StopTrigger {
 public:
  // The event's period is how long the thread runs on before the stop.
  explicit PerfStopTrigger(const perf::Attr& attr) : attr_(attr) {}

  bool Open(pid_t tid) override;
  int descriptor() const override { return descriptor_; }
  void Arm() override;
  uint64_t ReadRunTimeNs() override;
  void Close() override;

 private:
  const perf::Attr attr_;
  UniqueFd event_;
  int descriptor_ = -1;
};

}  // namespace xprof
