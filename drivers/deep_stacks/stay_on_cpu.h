// Keeps a tracer on its CPU during a stop. Otherwise the tracer would be woken on the CPU that the stopped
// thread has just left, and that thread would resume on another, with cold caches.
#pragma once

#include <sched.h>

namespace xprof {

// How many threads run or wait for a CPU on the whole machine, at this moment.
long RunnableThreadCount();

// Pins the thread that makes it, until it is destroyed.
class StayOnCpu {
 public:
  // Does nothing on a crowded machine, where the stopped thread's CPU is the only free one.
  explicit StayOnCpu(long runnable_threads);
  StayOnCpu(const StayOnCpu&) = delete;
  StayOnCpu& operator=(const StayOnCpu&) = delete;
  ~StayOnCpu();

 private:
  cpu_set_t allowed_{};
  bool is_pinned_ = false;
};

}  // namespace xprof
