#include "target/system/thread_priority.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace xprof {
namespace {

#if defined(__aarch64__)
constexpr long kSchedSetAttr = 274;
#else
constexpr long kSchedSetAttr = 314;
#endif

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

void MakeThreadPrompt() {
  constexpr int kHighPriority = -15;
  const auto tid = static_cast<id_t>(syscall(SYS_gettid));
  setpriority(PRIO_PROCESS, tid, kHighPriority);
  // Since Linux 6.12 any user may ask for a short slice, which preempts longer ones.
  SchedAttr attr;
  attr.nice = getpriority(PRIO_PROCESS, tid);
  attr.runtime_ns = 100000;
  if (sched_getscheduler(0) == SCHED_OTHER) syscall(kSchedSetAttr, 0, &attr, 0);
}

}  // namespace xprof
