#include "drivers/tracee/ignored_signals.h"

#include <sys/ptrace.h>

#include <algorithm>
#include <csignal>

#include "drivers/tracee/timer_installer.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

struct SignalSets {
  explicit SignalSets(TaskId task) {
    const std::string status = ReadSmallFile(TaskPath(task, "status"));
    const auto set = [&](const char* name) { return SignalSetOf(status, name); };
    const uint64_t by_default =
        SignalBit(SIGCHLD) | SignalBit(SIGURG) | SignalBit(SIGWINCH) | SignalBit(SIGCONT);
    const uint64_t raised_by_calls = SignalBit(SIGPIPE) | SignalBit(SIGXFSZ);
    // The driver's own signal never reaches the app either.
    ignored = (SignalBit(kSampleSignal) | set("SigIgn") | (by_default & ~set("SigCgt"))) & ~raised_by_calls;
    waiting = (set("SigPnd") | set("ShdPnd")) & ~set("SigBlk");
  }

  uint64_t ignored;
  uint64_t waiting;
};

bool IsStoppedForOneOf(uint32_t tid, uint64_t signals) {
  siginfo_t info{};
  return Ptrace(PTRACE_GETSIGINFO, static_cast<pid_t>(tid), 0, reinterpret_cast<uint64_t>(&info)) == 0 &&
         info.si_signo > 0 && (SignalBit(info.si_signo) & signals) != 0;
}

}  // namespace

bool IsUnnoticedSignal(TaskId task, int signal) {
  const SignalSets sets(task);
  return ((sets.waiting | SignalBit(signal)) & ~sets.ignored) == 0;
}

void IgnoredSignals::OnStart(TaskId task, uint32_t parent_pid) {
  processes_[task.pid].threads.insert(task.tid);
  const auto parent = processes_.find(parent_pid);
  if (task.pid != task.tid || parent == processes_.end()) return;
  ++parent->second.child_count;
  processes_[task.pid].parent_pid = parent_pid;
}

void IgnoredSignals::OnEnd(TaskId task, uint64_t now_ns) {
  Process& process = processes_[task.pid];
  process.threads.erase(task.tid);
  if (task.pid != task.tid) return;
  const auto parent = processes_.find(process.parent_pid);
  if (parent != processes_.end() && parent->second.child_count > 0) {
    --parent->second.child_count;
    parent->second.child_ended_ns = now_ns;
  }
  processes_.erase(task.pid);
}

bool IgnoredSignals::ExpectsOne(uint32_t pid, uint64_t now_ns) {
  constexpr uint64_t kLongestDeliveryNs = 100 * kMillisecond;
  const Process& process = processes_[pid];
  return process.child_count > 0 || now_ns - process.child_ended_ns < kLongestDeliveryNs;
}

// The signal is still waiting, or its taker has stopped for it, or that stop has been dealt with. The kernel
// goes from the first to the second under one lock, so looking in this order misses none.
bool IgnoredSignals::HasMet(TaskId task, uint64_t taken_before) {
  const SignalSets sets(task);
  if (sets.waiting != 0) return (sets.waiting & ~sets.ignored) == 0;
  const Process& process = processes_[task.pid];
  const uint64_t shared = sets.ignored & ~SignalBit(kSampleSignal);
  return process.taken_count != taken_before ||
         std::any_of(process.threads.begin(), process.threads.end(),
                     [&](uint32_t tid) { return IsStoppedForOneOf(tid, shared); });
}

}  // namespace xprof
