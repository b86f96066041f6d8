// Lets LeakSanitizer's check work in a process that the driver traces.
//
// The check clones a helper that attaches to every thread with ptrace, reads its registers and detaches. A
// thread can have one tracer only, and cannot be let go because of the driver's seccomp filter. So the driver
// traces the helper too, and answers those calls in the kernel's place.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <set>

#include "drivers/tracee/tracee_registers.h"
#include "target/record/sample_sink.h"

namespace xprof {

class LeakChecks {
 public:
  // `resume` lets a stopped thread go on, with a signal or zero.
  explicit LeakChecks(std::function<void(pid_t tid, int signal)> resume) : resume_(std::move(resume)) {}

  // At the start of a clone with CLONE_UNTRACED, which it takes away.
  void OnUntracedClone(TaskId caller, TraceeRegisters& registers);
  void OnStart(TaskId task, uint32_t parent_pid);
  void OnEnd(pid_t tid);
  // Finds the threads that will never stop, because they have become zombies.
  void OnTime();

  bool IsHelper(pid_t tid) const { return helpers_.count(tid) != 0; }
  void OnHelperCallEntry(pid_t tid, TraceeRegisters& registers);
  // In place of resuming a thread: true if it must stay stopped for now.
  bool Keeps(pid_t tid, int signal);

 private:
  struct Helper {
    uint32_t pid = 0;       // Of the process that it checks.
    pid_t awaited_tid = 0;  // It stays stopped until this thread has stopped.
  };
  struct Attached {
    pid_t helper = 0;
    pid_t inner_tid = 0;  // As the helper knows it.
    bool is_stopped = false;
    int signal = 0;
  };

  pid_t FindAttached(pid_t helper, uint64_t inner_tid) const;
  int64_t Attach(pid_t helper, pid_t inner_tid);
  int64_t AnswerRequest(pid_t helper, pid_t tid, const SystemCall& call);
  void Detach(pid_t tid);
  void FinishAttach(pid_t helper, int64_t result);

  const std::function<void(pid_t, int)> resume_;
  std::set<uint32_t> cloning_pids_;
  std::map<pid_t, Helper> helpers_;
  std::map<pid_t, Attached> attached_;
};

}  // namespace xprof
