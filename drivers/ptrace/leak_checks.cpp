#include "drivers/ptrace/leak_checks.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <vector>

#include "drivers/tracee/ptrace_constants.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// PTRACE_GETREGS, which only some instruction sets have. It gives the general register set.
constexpr int kPtraceGetRegisters = 12;

// The arguments of ptrace(request, pid, address, data).
enum PtraceArgument : size_t { kRequestArgument, kPidArgument, kAddressArgument, kDataArgument };

void AnswerSystemCall(TraceeRegisters& registers, int64_t result) {
  registers.SkipSystemCall(result);
  registers.Store();
}

// Does PTRACE_GETREGSET for a helper: fills as much of its buffer as the set is long, shortens `buffer` to
// that, and returns the system call's result.
int64_t CopyRegisterSet(TraceeAccess& access, pid_t tid, uint64_t register_set, pid_t helper, iovec& buffer) {
  constexpr size_t kLargestSetBytes = size_t{1} << 20;
  std::vector<TraceeWord> words(std::min(buffer.iov_len, kLargestSetBytes) / sizeof(TraceeWord));
  iovec own{words.data(), words.size() * sizeof(TraceeWord)};
  if (access.Ptrace(kPtraceGetRegisterSet, tid, register_set, reinterpret_cast<uint64_t>(&own)) != 0) {
    return -errno;
  }

  buffer.iov_len = own.iov_len;
  const auto address = reinterpret_cast<uint64_t>(buffer.iov_base);
  return access.WriteMemory(helper, address, words.data(), own.iov_len) ? 0 : -EFAULT;
}

}  // namespace

SystemCall LeakChecks::OnUntracedClone(TaskId caller, SystemCall call) {
  uint64_t& flags = call.arguments[0];
  const bool makes_process_in_same_memory = (flags & (CLONE_VM | CLONE_THREAD)) == CLONE_VM;
  if (makes_process_in_same_memory) cloning_pids_.insert(caller.pid);

  flags &= ~uint64_t{CLONE_UNTRACED};
  return call;
}

void LeakChecks::OnStart(TaskId task, uint32_t parent_pid) {
  if (!IsLeader(task) || cloning_pids_.count(parent_pid) == 0) return;
  cloning_pids_.erase(parent_pid);
  helpers_[static_cast<pid_t>(task.tid)].checked_pid = parent_pid;
}

void LeakChecks::OnEnd(pid_t tid) {
  cloning_pids_.erase(static_cast<uint32_t>(tid));

  const auto found = attached_.find(tid);
  if (found != attached_.end()) {
    const AttachedThread thread = found->second;
    attached_.erase(found);
    if (thread.state == AttachedThread::State::kStopping) FinishAttach(thread.helper, -ESRCH);
  }

  if (!IsHelper(tid)) return;
  helpers_.erase(tid);
  const std::map<pid_t, AttachedThread> threads = attached_;  // A copy, since detaching erases.
  for (const auto& entry : threads) {
    if (entry.second.helper == tid) Detach(entry.first);
  }
}

void LeakChecks::Tick() {
  for (const auto& entry : helpers_) {
    const Helper& helper = entry.second;
    if (helper.awaited_tid == 0) continue;
    if (!access_.HasEnded({helper.checked_pid, static_cast<uint32_t>(helper.awaited_tid)})) continue;
    attached_.erase(helper.awaited_tid);
    FinishAttach(entry.first, -ESRCH);
  }
}

bool LeakChecks::KeepsStopped(pid_t tid, int signal) {
  const auto helper = helpers_.find(tid);
  if (helper != helpers_.end()) return helper->second.awaited_tid != 0;

  const auto found = attached_.find(tid);
  if (found == attached_.end()) return false;
  found->second.state = AttachedThread::State::kStopped;
  found->second.held_signal = signal;
  FinishAttach(found->second.helper, /*result=*/0);
  return true;
}

void LeakChecks::OnHelperSystemCallEntry(TraceeRegisters& registers) {
  const SystemCall call = registers.system_call();
  if (call.number == SYS_wait4) OnHelperWait(registers, call);
  if (call.number == SYS_ptrace) OnHelperPtrace(registers, call);
}

// After it has attached, the helper waits to hear that the thread has stopped for SIGSTOP.
void LeakChecks::OnHelperWait(TraceeRegisters& registers, const SystemCall& call) {
  const pid_t helper = registers.tid();
  const uint64_t inner_tid = call.arguments[0];
  const uint64_t status_address = call.arguments[1];
  if (FindAttached(helper, inner_tid) == 0) return;

  // Memory is written by the word, and the status is only the start of one.
  std::array<int, sizeof(TraceeWord) / sizeof(int)> word{};
  if (access_.ReadMemory(helper, status_address, &word, sizeof word)) {
    word[0] = W_STOPCODE(SIGSTOP);
    access_.WriteMemory(helper, status_address, &word, sizeof word);
  }
  AnswerSystemCall(registers, static_cast<pid_t>(inner_tid));
}

void LeakChecks::OnHelperPtrace(TraceeRegisters& registers, const SystemCall& call) {
  if (static_cast<int>(call.arguments[kRequestArgument]) == PTRACE_ATTACH) {
    BeginAttach(registers, static_cast<pid_t>(call.arguments[kPidArgument]));
    return;
  }
  const pid_t tid = FindAttached(registers.tid(), call.arguments[kPidArgument]);
  if (tid != 0) AnswerSystemCall(registers, AnswerRequest(registers.tid(), tid, call));
}

// Returns the thread's id as we know it, or zero.
pid_t LeakChecks::FindAttached(pid_t helper, uint64_t inner_tid) const {
  for (const auto& entry : attached_) {
    const AttachedThread& thread = entry.second;
    if (thread.helper == helper && thread.inner_tid == static_cast<pid_t>(inner_tid)) return entry.first;
  }
  return 0;
}

// Answers at once only if it fails. Otherwise the answer comes from FinishAttach, once the thread has
// stopped.
void LeakChecks::BeginAttach(TraceeRegisters& helper_registers, pid_t inner_tid) {
  const pid_t helper = helper_registers.tid();
  std::vector<pid_t> tids = access_.ListThreads(static_cast<pid_t>(helpers_[helper].checked_pid));
  // Outside a pid namespace the two ids are the same, so that guess goes first.
  std::partition(tids.begin(), tids.end(), [&](pid_t tid) { return tid == inner_tid; });
  const auto found =
      std::find_if(tids.begin(), tids.end(), [&](pid_t tid) { return InnerTidOf(tid) == inner_tid; });
  if (found == tids.end()) {
    AnswerSystemCall(helper_registers, -ESRCH);
    return;
  }

  const pid_t tid = *found;
  if (attached_.count(tid) != 0 || !access_.Interrupt(tid)) {
    AnswerSystemCall(helper_registers, -EPERM);
    return;
  }
  attached_[tid] = {helper, inner_tid};
  helpers_[helper].awaited_tid = tid;
}

void LeakChecks::FinishAttach(pid_t helper, int64_t result) {
  const auto found = helpers_.find(helper);
  if (found == helpers_.end() || found->second.awaited_tid == 0) return;
  found->second.awaited_tid = 0;

  TraceeRegisters registers(access_);
  if (registers.Load(helper)) AnswerSystemCall(registers, result);
  resume_(helper, /*signal=*/0);
}

// Returns the result of the helper's ptrace system call on the thread `tid`.
int64_t LeakChecks::AnswerRequest(pid_t helper, pid_t tid, const SystemCall& call) {
  const int request = static_cast<int>(call.arguments[kRequestArgument]);
  const uint64_t data_address = call.arguments[kDataArgument];
  if (request == PTRACE_DETACH) {
    Detach(tid);
    return 0;
  }

  if (request == kPtraceGetRegisters) {
    iovec buffer{};
    buffer.iov_base = reinterpret_cast<void*>(data_address);  // NOLINT(performance-no-int-to-ptr)
    buffer.iov_len = access_.abi().word_count * sizeof(TraceeWord);
    return CopyRegisterSet(access_, tid, kGeneralRegisterSet, helper, buffer);
  }

  if (request != kPtraceGetRegisterSet) return -EIO;
  iovec buffer{};
  if (!access_.ReadMemory(helper, data_address, &buffer, sizeof buffer)) return -EFAULT;
  const int64_t result = CopyRegisterSet(access_, tid, call.arguments[kAddressArgument], helper, buffer);
  access_.WriteMemory(helper, data_address, &buffer, sizeof buffer);
  return result;
}

void LeakChecks::Detach(pid_t tid) {
  const AttachedThread thread = attached_[tid];
  attached_.erase(tid);
  if (thread.state == AttachedThread::State::kStopped) resume_(tid, thread.held_signal);
}

}  // namespace xprof
