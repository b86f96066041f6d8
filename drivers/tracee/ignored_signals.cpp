#include "drivers/tracee/ignored_signals.h"

#include <algorithm>
#include <csignal>
#include <string>

#include "drivers/tracee/sample_signal.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// Each has a bit for each signal.
struct SignalSets {
  uint64_t ignored = 0;
  uint64_t waiting = 0;  // Pending, and not blocked.
};

SignalSets ReadSignalSets(TraceeAccess& access, TaskId task) {
  constexpr uint64_t kIgnoredByDefault =
      SignalBit(SIGCHLD) | SignalBit(SIGURG) | SignalBit(SIGWINCH) | SignalBit(SIGCONT);
  // A write raises these itself when it fails or falls short, so that result is right as it is.
  constexpr uint64_t kRaisedBySystemCalls = SignalBit(SIGPIPE) | SignalBit(SIGXFSZ);
  const std::string status = access.ReadStatus(task);

  SignalSets sets;
  sets.ignored = SignalSetOf(status, "SigIgn");
  sets.ignored |= kIgnoredByDefault & ~SignalSetOf(status, "SigCgt");
  sets.ignored |= SignalBit(kSampleSignal);  // The driver's own signal never reaches the app either.
  sets.ignored &= ~kRaisedBySystemCalls;

  const uint64_t pending = SignalSetOf(status, "SigPnd") | SignalSetOf(status, "ShdPnd");
  sets.waiting = pending & ~SignalSetOf(status, "SigBlk");
  return sets;
}

bool IsStoppedForOneOf(TraceeAccess& access, uint32_t tid, uint64_t signals) {
  siginfo_t info{};
  if (!access.ReadSignalInfo(static_cast<pid_t>(tid), info)) return false;
  return info.si_signo > 0 && (SignalBit(info.si_signo) & signals) != 0;
}

}  // namespace

bool IsUnnoticedSignal(TraceeAccess& access, TaskId task, int signal) {
  const SignalSets sets = ReadSignalSets(access, task);
  const uint64_t noticed = (sets.waiting | SignalBit(signal)) & ~sets.ignored;
  return noticed == 0;
}

void IgnoredSignals::OnStart(TaskId task, uint32_t parent_pid) {
  Process& process = processes_[task.pid];
  process.threads.insert(task.tid);

  const auto parent = processes_.find(parent_pid);
  if (!IsLeader(task) || parent == processes_.end()) return;
  ++parent->second.child_count;
  process.parent_pid = parent_pid;
}

void IgnoredSignals::OnEnd(TaskId task, uint64_t now_ns) {
  Process& process = processes_[task.pid];
  process.threads.erase(task.tid);
  if (!IsLeader(task)) return;

  const auto parent = processes_.find(process.parent_pid);
  if (parent != processes_.end() && parent->second.child_count > 0) {
    --parent->second.child_count;
    parent->second.child_ended_ns = now_ns;
  }
  processes_.erase(task.pid);
}

bool IgnoredSignals::ExpectsChildSignal(uint32_t pid, uint64_t now_ns) {
  // The parent gets SIGCHLD only after we have collected the child, and then has to wait for a CPU.
  constexpr uint64_t kLongestDeliveryNs = 100 * kMillisecond;
  const Process& process = processes_[pid];
  return process.child_count > 0 || now_ns - process.child_ended_ns < kLongestDeliveryNs;
}

// Such a signal is in one of three places: it still waits, or the thread that took it has stopped for it, or
// we have dealt with that stop. The kernel goes from the first to the second under one lock, and only we go
// on to the third, so looking for a waiting signal first misses none.
bool IgnoredSignals::CameDuringSystemCall(TaskId task, uint64_t taken_before) {
  const SignalSets sets = ReadSignalSets(access_, task);
  if (sets.waiting != 0) return (sets.waiting & ~sets.ignored) == 0;

  const Process& process = processes_[task.pid];
  if (process.taken_count != taken_before) return true;

  // The sample signal goes to one thread, so it cannot have woken another.
  const uint64_t sent_to_process = sets.ignored & ~SignalBit(kSampleSignal);
  return std::any_of(process.threads.begin(), process.threads.end(),
                     [&](uint32_t tid) { return IsStoppedForOneOf(access_, tid, sent_to_process); });
}

}  // namespace xprof
