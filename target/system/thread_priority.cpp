#include "target/system/thread_priority.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

#include "target/arch/native.h"

namespace xprof {
namespace {

// As in sched_setattr(2).
struct SchedAttr {
  uint32_t size = sizeof(SchedAttr);
  uint32_t policy = SCHED_OTHER;
  uint64_t flags = 0;
  int32_t nice = 0;
  uint32_t priority = 0;
  uint64_t runtime_ns = 0;
  uint64_t deadline_ns = 0;
  uint64_t period_ns = 0;
};

}  // namespace

void RaiseThreadPriority() {
  // A lower nice value takes a right that most users lack, so this may fail.
  constexpr int kHighPriorityNice = -15;
  const auto tid = static_cast<id_t>(syscall(SYS_gettid));
  setpriority(PRIO_PROCESS, tid, kHighPriorityNice);

  // Since Linux 6.12 any user may ask for a short time slice, which preempts longer ones.
  constexpr uint64_t kShortestSliceNs = 100000;
  constexpr pid_t kCallingThread = 0;
  if (sched_getscheduler(kCallingThread) != SCHED_OTHER) return;
  SchedAttr attr;
  attr.nice = getpriority(PRIO_PROCESS, tid);
  attr.runtime_ns = kShortestSliceNs;
  syscall(kNativeSystemCalls.sched_setattr, kCallingThread, &attr, /*flags=*/0);
}

}  // namespace xprof
