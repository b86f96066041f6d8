#include "drivers/ptrace/child_wait.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

namespace xprof {
namespace {

// The positions of the arguments of the two system calls.
enum Wait4Argument : size_t { kWait4Pid, kWait4Status, kWait4Options, kWait4Usage };
enum WaitIdArgument : size_t { kWaitIdType, kWaitIdId, kWaitIdInfo, kWaitIdOptions, kWaitIdUsage };

pid_t ProcessGroupOf(TraceeAccess& access, pid_t pid) {
  constexpr size_t kGroupField = 5;  // pgrp in proc(5).
  const std::vector<std::string> stat = access.ReadStat(TaskOfTid(pid));
  if (stat.size() <= kGroupField) return -1;
  return static_cast<pid_t>(std::strtol(stat[kGroupField].c_str(), nullptr, /*base=*/10));
}

}  // namespace

ChildWait::ChildWait(TraceeAccess& access, TaskId waiter, const SystemCall& call)
    : access_(access), waiter_(waiter), call_(call) {
  if (call.number == SYS_wait4) options_ = static_cast<int>(call.arguments[kWait4Options]);
  if (call.number == SYS_waitid) options_ = static_cast<int>(call.arguments[kWaitIdOptions]);
}

bool ChildWait::AsksFor(const siginfo_t& change) const {
  const int option = change.si_code == CLD_STOPPED ? WUNTRACED : WCONTINUED;  // WSTOPPED is WUNTRACED.
  return (options_ & option) != 0 && Selects(change.si_pid);
}

bool ChildWait::OnlyLooks() const { return (options_ & WNOWAIT) != 0; }

bool ChildWait::Selects(pid_t child) const {
  if (call_.number == SYS_waitid) {
    const auto type = static_cast<int>(call_.arguments[kWaitIdType]);
    const auto id = static_cast<pid_t>(call_.arguments[kWaitIdId]);
    if (type == P_PID) return child == id;
    if (type == P_PGID) return ProcessGroupOf(access_, child) == id;
    return type == P_ALL;
  }

  const auto pid = static_cast<pid_t>(call_.arguments[kWait4Pid]);
  if (pid > 0) return child == pid;
  if (pid == -1) return true;
  const pid_t group = pid == 0 ? ProcessGroupOf(access_, static_cast<pid_t>(waiter_.pid)) : -pid;
  return ProcessGroupOf(access_, child) == group;
}

// The child's use of resources so far is given as zero.
int64_t ChildWait::Answer(const siginfo_t& change) const {
  const auto tid = static_cast<pid_t>(waiter_.tid);
  const bool is_wait4 = call_.number == SYS_wait4;
  const uint64_t usage_address = is_wait4 ? call_.arguments[kWait4Usage] : call_.arguments[kWaitIdUsage];
  const rusage usage{};
  if (usage_address != 0 && !access_.WriteMemory(tid, usage_address, &usage, sizeof usage)) return -EFAULT;

  if (is_wait4) {
    const uint64_t status_address = call_.arguments[kWait4Status];
    if (status_address != 0 && !WriteStatus(status_address, change)) return -EFAULT;
    return change.si_pid;
  }

  const uint64_t info_address = call_.arguments[kWaitIdInfo];
  if (info_address != 0 && !access_.WriteMemory(tid, info_address, &change, sizeof change)) return -EFAULT;
  return 0;
}

// A tracer can write only whole words, so the rest of the status's word is put back as it was.
bool ChildWait::WriteStatus(uint64_t address, const siginfo_t& change) const {
  constexpr int kContinuedStatus = 0xffff;
  const int status = change.si_code == CLD_STOPPED ? W_STOPCODE(change.si_status) : kContinuedStatus;

  const auto tid = static_cast<pid_t>(waiter_.tid);
  const uint64_t offset = address % sizeof(TraceeWord) == sizeof status ? sizeof status : 0;
  char word[sizeof(TraceeWord)];
  if (!access_.ReadMemory(tid, address - offset, word, sizeof word)) return false;
  std::memcpy(word + offset, &status, sizeof status);
  return access_.WriteMemory(tid, address - offset, word, sizeof word);
}

}  // namespace xprof
