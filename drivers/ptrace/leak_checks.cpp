#include "drivers/ptrace/leak_checks.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "target/system/proc_files.h"

namespace xprof {
namespace {

constexpr int kGetX86Registers = 12;  // PTRACE_GETREGS

void AnswerCall(TraceeRegisters& registers, int64_t result) {
  registers.SkipCall(result);
  registers.Store();
}

// Fills as much of the helper's buffer as the set is long, and shortens `wanted` to that.
int64_t CopyRegisterSet(pid_t tid, uint64_t set, pid_t helper, iovec& wanted) {
  constexpr size_t kLargestSet = size_t{1} << 20;
  std::vector<uint64_t> words(std::min(wanted.iov_len, kLargestSet) / sizeof(uint64_t));
  iovec own{words.data(), words.size() * sizeof(uint64_t)};
  if (Ptrace(kPtraceGetRegisterSet, tid, set, reinterpret_cast<uint64_t>(&own)) != 0) return -errno;
  wanted.iov_len = own.iov_len;
  const auto address = reinterpret_cast<uint64_t>(wanted.iov_base);
  return WriteTraceeMemory(helper, address, words.data(), own.iov_len) ? 0 : -EFAULT;
}

}  // namespace

void LeakChecks::OnUntracedClone(TaskId caller, TraceeRegisters& registers) {
  SystemCall call = registers.call();
  uint64_t& flags = call.arguments[0];
  if ((flags & (CLONE_VM | CLONE_THREAD)) == CLONE_VM) cloning_pids_.insert(caller.pid);
  flags &= ~uint64_t{CLONE_UNTRACED};
  registers.SetCall(call);
  registers.Store();
}

void LeakChecks::OnStart(TaskId task, uint32_t parent_pid) {
  if (task.pid == task.tid && cloning_pids_.erase(parent_pid) != 0)
    helpers_[static_cast<pid_t>(task.tid)].pid = parent_pid;
}

void LeakChecks::OnEnd(pid_t tid) {
  cloning_pids_.erase(static_cast<uint32_t>(tid));
  const auto found = attached_.find(tid);
  if (found != attached_.end()) {
    const Attached thread = found->second;
    attached_.erase(found);
    if (!thread.is_stopped) FinishAttach(thread.helper, -ESRCH);
  }
  if (helpers_.erase(tid) == 0) return;
  const std::map<pid_t, Attached> threads = attached_;
  for (const auto& entry : threads) {
    if (entry.second.helper == tid) Detach(entry.first);
  }
}

void LeakChecks::OnTime() {
  for (const auto& entry : helpers_) {
    const Helper& helper = entry.second;
    if (helper.awaited_tid == 0 || !HasEnded({helper.pid, static_cast<uint32_t>(helper.awaited_tid)}))
      continue;
    attached_.erase(helper.awaited_tid);
    FinishAttach(entry.first, -ESRCH);
  }
}

void LeakChecks::OnHelperCallEntry(pid_t tid, TraceeRegisters& registers) {
  const SystemCall call = registers.call();
  if (call.number == SYS_wait4 && FindAttached(tid, call.arguments[0]) != 0) {
    // Memory is written by the word, and the status is the lower half of one.
    std::array<int32_t, 2> word{};
    const uint64_t address = call.arguments[1];
    if (ReadTraceeMemory(tid, address, &word, sizeof word)) {
      word[0] = W_STOPCODE(SIGSTOP);
      WriteTraceeMemory(tid, address, &word, sizeof word);
    }
    return AnswerCall(registers, static_cast<pid_t>(call.arguments[0]));
  }
  if (call.number != SYS_ptrace) return;
  if (static_cast<int>(call.arguments[0]) == PTRACE_ATTACH) {
    const int64_t result = Attach(tid, static_cast<pid_t>(call.arguments[1]));
    if (result != 0) AnswerCall(registers, result);
    return;
  }
  const pid_t thread = FindAttached(tid, call.arguments[1]);
  if (thread != 0) AnswerCall(registers, AnswerRequest(tid, thread, call));
}

bool LeakChecks::Keeps(pid_t tid, int signal) {
  const auto helper = helpers_.find(tid);
  if (helper != helpers_.end()) return helper->second.awaited_tid != 0;
  const auto found = attached_.find(tid);
  if (found == attached_.end()) return false;
  found->second.is_stopped = true;
  found->second.signal = signal;
  FinishAttach(found->second.helper, 0);
  return true;
}

pid_t LeakChecks::FindAttached(pid_t helper, uint64_t inner_tid) const {
  for (const auto& entry : attached_) {
    if (entry.second.helper == helper && entry.second.inner_tid == static_cast<pid_t>(inner_tid))
      return entry.first;
  }
  return 0;
}

// Zero when the answer comes later, once the thread has stopped.
int64_t LeakChecks::Attach(pid_t helper, pid_t inner_tid) {
  const uint32_t pid = helpers_[helper].pid;
  std::vector<pid_t> tids = ListThreads(static_cast<pid_t>(pid));
  // Outside a pid namespace the first guess is right.
  std::partition(tids.begin(), tids.end(), [&](pid_t tid) { return tid == inner_tid; });
  for (const pid_t tid : tids) {
    if (InnerTidOf(tid) != inner_tid) continue;
    if (attached_.count(tid) != 0 || Ptrace(kPtraceInterrupt, tid) != 0) return -EPERM;
    attached_[tid] = {helper, inner_tid};
    helpers_[helper].awaited_tid = tid;
    return 0;
  }
  return -ESRCH;
}

int64_t LeakChecks::AnswerRequest(pid_t helper, pid_t tid, const SystemCall& call) {
  const int request = static_cast<int>(call.arguments[0]);
  const uint64_t address = call.arguments[3];
  if (request == PTRACE_DETACH) {
    Detach(tid);
    return 0;
  }
  if (request == kGetX86Registers) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    iovec wanted{reinterpret_cast<void*>(address), sizeof(TraceeRegisters)};  // Ample, and cut to the set.
    return CopyRegisterSet(tid, kGeneralRegisterSet, helper, wanted);
  }
  if (request != kPtraceGetRegisterSet) return -EIO;
  iovec wanted{};
  if (!ReadTraceeMemory(helper, address, &wanted, sizeof wanted)) return -EFAULT;
  const int64_t result = CopyRegisterSet(tid, call.arguments[2], helper, wanted);
  WriteTraceeMemory(helper, address, &wanted, sizeof wanted);
  return result;
}

void LeakChecks::Detach(pid_t tid) {
  const Attached thread = attached_[tid];
  attached_.erase(tid);
  if (thread.is_stopped) resume_(tid, thread.signal);
}

void LeakChecks::FinishAttach(pid_t helper, int64_t result) {
  const auto found = helpers_.find(helper);
  if (found == helpers_.end() || found->second.awaited_tid == 0) return;
  found->second.awaited_tid = 0;
  TraceeRegisters registers;
  if (registers.Load(helper)) AnswerCall(registers, result);
  resume_(helper, 0);
}

}  // namespace xprof
