#include "drivers/ptrace/hidden_stops.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "drivers/ptrace/child_wait.h"
#include "drivers/ptrace/status_numbers.h"
#include "target/base/posix.h"

namespace xprof {

// Its system calls may not have been traced while it had no children.
void HiddenStops::OnFork(uint32_t parent_pid) {
  if (is_enabled_) parents_[parent_pid].must_ask_for_action = true;
}

void HiddenStops::OnStopped(uint32_t pid, int signal) {
  if (!is_enabled_ || IsStopped(pid)) return;
  const uint32_t parent_pid = NumberInStatus(access_.ReadStatus({pid, pid}), "PPid");
  parents_of_stopped_[pid] = parent_pid;
  Report(parent_pid, pid, CLD_STOPPED, signal);
}

void HiddenStops::OnContinued(uint32_t pid) {
  const auto stopped = parents_of_stopped_.find(pid);
  if (stopped == parents_of_stopped_.end()) return;
  Report(stopped->second, pid, CLD_CONTINUED, SIGCONT);
  parents_of_stopped_.erase(stopped);
}

// A change replaces any earlier one of the same child, as it does in the kernel.
void HiddenStops::Report(uint32_t parent_pid, uint32_t pid, int code, int signal) {
  const auto found = parents_.find(parent_pid);
  if (found == parents_.end()) return;
  Parent& parent = found->second;

  siginfo_t change{};
  change.si_signo = SIGCHLD;
  change.si_code = code;
  change.si_pid = static_cast<pid_t>(pid);
  change.si_uid = NumberInStatus(access_.ReadStatus({pid, pid}), "Uid");
  change.si_status = signal;
  parent.last_change = change;
  parent.unreported_changes[pid] = change;

  RestartWaits(parent_pid, parent);
  if (parent.wants_signals) actions_.send_child_signal(static_cast<pid_t>(parent_pid));
}

void HiddenStops::RestartWaits(uint32_t pid, const Parent& parent) {
  for (const pid_t tid : access_.ListThreads(static_cast<pid_t>(pid))) {
    const TaskId task{pid, static_cast<uint32_t>(tid)};
    const BlockedSystemCall blocked = access_.ReadBlockedSystemCall(task);
    if (blocked.state != BlockedSystemCall::State::kInSystemCall) continue;

    const ChildWait wait(access_, task, blocked.call);
    const auto is_awaited = [&](const auto& entry) { return wait.AsksFor(entry.second); };
    if (std::any_of(parent.unreported_changes.begin(), parent.unreported_changes.end(), is_awaited)) {
      actions_.restart_system_call(tid);
    }
  }
}

// A thread may have been on its way into a wait when the change came, and not blocked yet.
void HiddenStops::Tick(uint64_t now_ns) {
  constexpr uint64_t kRestartIntervalNs = 50 * kMillisecond;
  if (now_ns < next_restart_ns_) return;
  next_restart_ns_ = now_ns + kRestartIntervalNs;

  for (const auto& entry : parents_) {
    if (!entry.second.unreported_changes.empty()) RestartWaits(entry.first, entry.second);
  }
}

void HiddenStops::OnEnd(TaskId task) {
  substitutes_.erase(static_cast<pid_t>(task.tid));
  if (!IsLeader(task)) return;
  parents_.erase(task.pid);
  parents_of_stopped_.erase(task.pid);
  for (auto& entry : parents_) entry.second.unreported_changes.erase(task.pid);
}

bool HiddenStops::HasStoppedChild(uint32_t pid) const {
  return std::any_of(parents_of_stopped_.begin(), parents_of_stopped_.end(),
                     [pid](const auto& entry) { return entry.second == pid; });
}

bool HiddenStops::OnSystemCallEntry(TaskId task, TraceeRegisters& registers) {
  const auto found = parents_.find(task.pid);
  if (found == parents_.end()) return false;
  Parent& parent = found->second;

  if (parent.must_ask_for_action) {
    parent.must_ask_for_action = false;
    if (AskForAction(registers)) return true;
  }
  const SystemCall call = registers.system_call();
  if (call.number == SYS_rt_sigaction && static_cast<int>(call.arguments[0]) == SIGCHLD) {
    parent.must_ask_for_action = true;
  }
  return AnswerWait(task, parent, registers);
}

bool HiddenStops::AskForAction(TraceeRegisters& registers) {
  constexpr uint64_t kSignalSetBytes = 8;
  const uint64_t scratch_address = ScratchAddress(registers.sp(), sizeof(SignalAction));
  Substitute substitute;
  substitute.original = registers.system_call();
  substitute.asks_for_action = true;
  if (!access_.ReadMemory(registers.tid(), scratch_address, &substitute.saved_scratch,
                          sizeof(SignalAction))) {
    return false;
  }

  substitutes_[registers.tid()] = substitute;
  registers.ReplaceSystemCall({SYS_rt_sigaction, {{SIGCHLD, /*act=*/0, scratch_address, kSignalSetBytes}}});
  registers.Store();
  return true;
}

void HiddenStops::TakeAction(Parent& parent, const Substitute& substitute, const TraceeRegisters& registers) {
  constexpr TraceeWord kIgnoringHandler = 1;  // SIG_IGN
  const uint64_t scratch_address = ScratchAddress(registers.sp(), sizeof(SignalAction));
  SignalAction action{};
  if (registers.result() == 0 &&
      access_.ReadMemory(registers.tid(), scratch_address, &action, sizeof action)) {
    parent.wants_signals = action.handler != kIgnoringHandler && (action.flags & SA_NOCLDSTOP) == 0;
  }
  access_.WriteMemory(registers.tid(), scratch_address, &substitute.saved_scratch, sizeof(SignalAction));
}

bool HiddenStops::AnswerWait(TaskId task, Parent& parent, TraceeRegisters& registers) {
  Substitute substitute;
  substitute.original = registers.system_call();
  const ChildWait wait(access_, task, substitute.original);
  const auto change = std::find_if(parent.unreported_changes.begin(), parent.unreported_changes.end(),
                                   [&](const auto& entry) { return wait.AsksFor(entry.second); });
  if (change == parent.unreported_changes.end()) return false;

  substitute.answer = wait.Answer(change->second);
  if (!wait.OnlyLooks()) parent.unreported_changes.erase(change);
  substitutes_[registers.tid()] = substitute;
  registers.ReplaceSystemCall({SYS_getpid, {}});
  registers.Store();
  return true;
}

bool HiddenStops::OnSystemCallExit(TaskId task, TraceeRegisters& registers) {
  const auto found = substitutes_.find(registers.tid());
  if (found == substitutes_.end()) return false;
  const Substitute& substitute = found->second;

  if (substitute.asks_for_action) {
    TakeAction(parents_[task.pid], substitute, registers);
    registers.Reissue(substitute.original);
  } else {
    registers.SetResult(substitute.original, substitute.answer);
  }
  registers.Store();
  substitutes_.erase(found);
  return true;
}

void HiddenStops::OnSignal(TaskId task, const siginfo_t& info) {
  if (info.si_signo == SIGCONT) OnContinued(task.pid);

  const auto parent = parents_.find(task.pid);
  if (parent == parents_.end() || info.si_signo != SIGCHLD) return;
  const bool is_ours = info.si_code == SI_USER && info.si_pid == getpid();
  if (is_ours) access_.WriteSignalInfo(static_cast<pid_t>(task.tid), parent->second.last_change);
}

}  // namespace xprof
