// Lets LeakSanitizer's check work in a process that the driver traces.
//
// The check clones a helper process, which attaches to every thread with ptrace, reads its registers and
// detaches. A thread can have one tracer only, and the driver cannot let go of it because of the seccomp
// filter. So the driver traces the helper too, and answers its system calls in the kernel's place.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "drivers/tracee/tracee_registers.h"
#include "target/system/task_id.h"

namespace xprof {

// Only the tracer's thread uses it.
class LeakChecks {
 public:
  // Lets a stopped thread go on, with a signal or with zero.
  using ResumeFunction = std::function<void(pid_t tid, int signal)>;

  LeakChecks(TraceeAccess& access, ResumeFunction resume) : access_(access), resume_(std::move(resume)) {}

  // At the entry to a clone with CLONE_UNTRACED. Returns it without that flag, so that we trace the helper.
  SystemCall OnUntracedClone(TaskId caller, SystemCall call);
  void OnStart(TaskId task, uint32_t parent_pid);
  void OnEnd(pid_t tid);
  // Finds the threads that will never stop for a helper, because they have become zombies.
  void Tick();

  bool IsHelper(pid_t tid) const { return helpers_.count(tid) != 0; }
  void OnHelperSystemCallEntry(TraceeRegisters& registers);
  // Call this before resuming any thread. True if the thread must stay stopped; it is then resumed later.
  bool KeepsStopped(pid_t tid, int signal);

 private:
  struct Helper {
    uint32_t checked_pid = 0;
    // Unless this is zero, the helper is held in PTRACE_ATTACH until that thread stops.
    pid_t awaited_tid = 0;
  };

  // A thread that a helper believes itself attached to.
  struct AttachedThread {
    enum class State : uint8_t {
      kStopping,  // It has been interrupted, and its helper waits.
      kStopped,   // It stays so until its helper detaches or ends.
    };

    pid_t helper = 0;
    pid_t inner_tid = 0;  // Its id as the helper knows it, which differs inside a pid namespace.
    State state = State::kStopping;
    int held_signal = 0;  // What it is to be resumed with.
  };

  void OnHelperWait(TraceeRegisters& registers, const SystemCall& call);
  void OnHelperPtrace(TraceeRegisters& registers, const SystemCall& call);
  pid_t FindAttached(pid_t helper, uint64_t inner_tid) const;
  void BeginAttach(TraceeRegisters& helper_registers, pid_t inner_tid);
  void FinishAttach(pid_t helper, int64_t result);
  int64_t AnswerRequest(pid_t helper, pid_t tid, const SystemCall& call);
  void Detach(pid_t tid);

  TraceeAccess& access_;
  const ResumeFunction resume_;
  std::set<uint32_t> cloning_pids_;  // The next child of each is a helper.
  std::map<pid_t, Helper> helpers_;
  std::map<pid_t, AttachedThread> attached_;
};

}  // namespace xprof
