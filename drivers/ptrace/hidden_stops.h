// Tells a traced parent that its child has stopped or gone on, where the kernel tells only the tracer.
//
// A parent learns of that from SIGCHLD, and from wait4 or waitid. So the driver sends the signal, and answers
// those system calls in the kernel's place. Such a kernel has no seccomp filters, so the driver sees every
// system call of a process that has children.
#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "drivers/tracee/tracee_registers.h"
#include "target/system/task_id.h"

namespace xprof {

// It does nothing unless it is enabled. Only the tracer's thread uses it.
class HiddenStops {
 public:
  struct Actions {
    // Makes a blocked thread enter its system call again, without its noticing.
    std::function<void(pid_t tid)> restart_system_call;
    std::function<void(pid_t pid)> send_child_signal;
  };

  HiddenStops(TraceeAccess& access, Actions actions) : access_(access), actions_(std::move(actions)) {}

  void Enable() { is_enabled_ = true; }

  void OnFork(uint32_t parent_pid);
  // Each thread of the process may bring the same news.
  void OnStopped(uint32_t pid, int signal);
  void OnContinued(uint32_t pid);
  void OnEnd(TaskId task);
  void Tick(uint64_t now_ns);

  bool IsStopped(uint32_t pid) const { return parents_of_stopped_.count(pid) != 0; }
  // Whether the process is known to be out of any stop.
  bool HasGoneOn(uint32_t pid) const { return is_enabled_ && !IsStopped(pid); }
  bool HasStoppedChild(uint32_t pid) const;

  // Each is true if the system call is not the thread's own, but one that was put in its place.
  bool OnSystemCallEntry(TaskId task, TraceeRegisters& registers);
  bool OnSystemCallExit(TaskId task, TraceeRegisters& registers);
  // At the stop for any signal. Makes our own SIGCHLD look like the kernel's.
  void OnSignal(TaskId task, const siginfo_t& info);

 private:
  // The kernel's struct sigaction.
  struct SignalAction {
    TraceeWord handler;
    TraceeWord flags;
    std::array<TraceeWord, 2> rest;
  };

  struct Parent {
    // Nothing in /proc shows SA_NOCLDSTOP, so the parent is made to ask the kernel.
    bool must_ask_for_action = true;
    bool wants_signals = true;
    siginfo_t last_change{};
    std::map<uint32_t, siginfo_t> unreported_changes;  // By child.
  };

  // A system call that runs in place of the thread's own.
  struct Substitute {
    SystemCall original;
    bool asks_for_action = false;  // Else it does nothing, and the thread then gets `answer`.
    int64_t answer = 0;
    SignalAction saved_scratch{};
  };

  void Report(uint32_t parent_pid, uint32_t pid, int code, int signal);
  void RestartWaits(uint32_t pid, const Parent& parent);
  bool AskForAction(TraceeRegisters& registers);
  void TakeAction(Parent& parent, const Substitute& substitute, const TraceeRegisters& registers);
  bool AnswerWait(TaskId task, Parent& parent, TraceeRegisters& registers);

  TraceeAccess& access_;
  const Actions actions_;
  bool is_enabled_ = false;
  std::map<uint32_t, Parent> parents_;               // The traced processes that have forked.
  std::map<uint32_t, uint32_t> parents_of_stopped_;  // By process.
  std::map<pid_t, Substitute> substitutes_;          // By thread.
  uint64_t next_restart_ns_ = 0;
};

}  // namespace xprof
