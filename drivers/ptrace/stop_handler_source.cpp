// The part of StopHandler that serves a StopSource. Only such a source can sample a process that runs
// already, since it leaves no timer behind in it.
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>
#include <vector>

#include "drivers/ptrace/app_effects.h"
#include "drivers/ptrace/stop_handler.h"
#include "drivers/tracee/sample_signal.h"
#include "target/system/proc_files.h"

namespace xprof {

// False if the stop is neither the source's nor one that we have asked for.
bool StopHandler::ServeOwnStop(TracedThread& thread, int signal) {
  siginfo_t info{};
  if (!access_.ReadSignalInfo(thread.tid(), info)) return false;
  const bool is_for_samples = source_->OwnsSignal(thread.id, info);
  const bool was_asked_for = signal == SIGSTOP && thread.awaits_first_stop;
  if (!is_for_samples && !was_asked_for) return false;

  if (!is_for_samples) thread.awaits_first_stop = false;
  thread.position = Position::kInOwnCode;
  TraceeRegisters registers(access_);
  if (registers.Load(thread.tid())) {
    if (is_for_samples) source_->TakeSamples(thread.id, registers, sampler_);
    // A counter's interrupt can come just after the thread has entered a system call.
    if (registers.IsLeavingSystemCall()) RepairAfterOwnStop(thread, registers);
  }
  thread.group_stop = GroupStop::kNone;

  // A SIGSTOP that is left pending would really stop the process.
  if (is_letting_go_ && (SignalSetOf(access_.ReadStatus(thread.id), "SigPnd") & SignalBit(SIGSTOP)) == 0) {
    access_.Restart(PTRACE_DETACH, thread.tid());
    threads_.erase(thread.tid());
  } else {
    Resume(thread);
  }
  return true;
}

void StopHandler::RepairAfterOwnStop(TracedThread& thread, TraceeRegisters& registers) {
  // The interruption is rightful after a group stop, or if a signal waits that the app will notice.
  if (thread.group_stop != GroupStop::kNone || !IsUnnoticedSignal(access_, thread.id, kSampleSignal)) return;

  const TraceeRegisters unrepaired = registers;
  SystemCallRepair::Result result = thread.repair.Repair(registers);
  // Such a repair needs the tracer again at its end.
  if (is_letting_go_ && thread.repair.is_active()) {
    unrepaired.Store();
    thread.repair = SystemCallRepair();
    result = SystemCallRepair::Result::kInterrupted;
  }
  ReportRepair(result, thread.id, sink_);
}

void StopHandler::AttachToRunningProcess(pid_t pid) {
  AddFirstProcess(pid, MethodWithoutSeize());
  TracedThread& leader = threads_.at(pid);
  leader.is_sampled = true;
  leader.awaits_first_stop = true;
  GiveUpTimerIfUnwanted(leader);
  sink_.OnExec(access_.NowNs(), leader.id.pid, NameOf(leader.id), /*is_certain=*/true);
  schedule_.Begin(access_.NowNs());

  // Each round finds the threads that were born during the one before. The children of a traced thread are
  // traced from their birth, and the kernel refuses to attach to them again.
  for (bool has_found_new = true; has_found_new;) {
    has_found_new = false;
    for (const pid_t tid : access_.ListThreads(pid)) {
      if (AttachToRunningThread(pid, tid)) has_found_new = true;
    }
  }
}

bool StopHandler::AttachToRunningThread(pid_t pid, pid_t tid) {
  if (access_.Ptrace(PTRACE_ATTACH, tid, /*address=*/0, /*data=*/0) != 0) return false;
  int status = 0;
  if (waitpid(tid, &status, __WALL) != tid) return false;

  if (WIFSTOPPED(status)) {
    FollowDescendantsOf(tid);
    const bool is_known = threads_.count(tid) != 0;
    const TracedThread& thread = FindOrAdd(tid, &threads_.at(pid));
    if (is_known) source_->OnThreadBegins(thread.id);
  }
  OnChildStatus(tid, status);
  return true;
}

// Only a stopped thread can be let go.
bool StopHandler::LetGoOfAllThreads() {
  is_letting_go_ = true;
  std::vector<pid_t> gone;
  for (auto& entry : threads_) {
    TracedThread& thread = entry.second;
    source_->OnThreadEnds(thread.id);
    if (thread.group_stop == GroupStop::kStopped) {
      access_.Restart(PTRACE_DETACH, thread.tid(), SIGSTOP);
      gone.push_back(thread.tid());
    } else if (access_.HasEnded(thread.id)) {
      gone.push_back(thread.tid());
    } else if (!thread.awaits_first_stop) {
      thread.awaits_first_stop = true;
      access_.SendSignal(thread.id, SIGSTOP);
    }
  }

  for (const pid_t tid : gone) threads_.erase(tid);
  return threads_.empty();
}

}  // namespace xprof
