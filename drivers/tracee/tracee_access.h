// All that the tracing code asks of the kernel about a thread. The state machines of the ptrace driver and of
// the deep-stack sampler go through this, so that their tests can script the kernel's side.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <string>
#include <vector>

#include "drivers/tracee/blocked_syscall.h"
#include "target/arch/native_abi.h"
#include "target/system/task_id.h"

namespace xprof {

// A tracee has the agent's own word size. Others are found out by their registers, and are not sampled.
using TraceeWord = unsigned long;

// The kernel accepts ptrace requests only from the thread that attached to the tracee.
class TraceeAccess {
 public:
  virtual ~TraceeAccess() = default;

  virtual const TraceeAbi& abi() const = 0;
  virtual uint64_t NowNs() = 0;

  // These two return what their system calls return, and set errno.
  virtual long Ptrace(int request, pid_t tid, uint64_t address, uint64_t data) = 0;
  // Stops at the first page that is not mapped.
  virtual ssize_t ReadMemoryUpTo(pid_t tid, uint64_t address, void* data, size_t size) = 0;
  virtual void SendSignal(TaskId task, int signal) = 0;

  // From /proc, which needs no stop. Each is empty or zero if the thread is gone.
  virtual std::string ReadStatus(TaskId task) = 0;
  virtual std::vector<std::string> ReadStat(TaskId task) = 0;
  // The exact time on a CPU, in user code and in the kernel. Also zero on a kernel that does not keep it.
  virtual uint64_t ReadRunTimeNs(TaskId task) = 0;
  virtual BlockedSystemCall ReadBlockedSystemCall(TaskId task) = 0;
  virtual std::vector<pid_t> ListThreads(pid_t pid) = 0;
  virtual bool HasChildren(TaskId task) = 0;
  virtual bool HasEnded(TaskId task) = 0;

  // The rest are ptrace requests. They return false, with errno set, when the kernel refuses.
  bool Seize(pid_t tid, uint64_t options);
  bool Interrupt(pid_t tid);
  // Lets a stopped thread go on by PTRACE_CONT, PTRACE_SYSCALL, PTRACE_LISTEN or PTRACE_DETACH.
  bool Restart(int request, pid_t tid, int signal = 0);
  // It works only while the thread is stopped, so it also tells whether it is.
  bool ReadSignalInfo(pid_t tid, siginfo_t& info);
  bool WriteSignalInfo(pid_t tid, const siginfo_t& info);
  // The signals that the thread blocks, with a bit for each.
  bool ReadSignalMask(pid_t tid, uint64_t& mask);
  bool WriteSignalMask(pid_t tid, uint64_t mask);
  // At a fork or clone event the new thread, and at an exec event the thread's id before it. Zero on failure.
  pid_t ReadEventTid(pid_t tid);

  bool ReadMemory(pid_t tid, uint64_t address, void* data, size_t size);
  // Writes whole words, so `size` should be a multiple of one.
  bool WriteMemory(pid_t tid, uint64_t address, const void* data, size_t size);
};

// The real kernel. It keeps no state of a thread, so any thread may use it.
TraceeAccess& KernelTraceeAccess();

// /proc also shows a thread under its own id, which helps when its process is not known yet.
inline TaskId TaskOfTid(pid_t tid) { return {static_cast<uint32_t>(tid), static_cast<uint32_t>(tid)}; }
inline TaskId LeaderOf(TaskId task) { return {task.pid, task.pid}; }
inline bool IsLeader(TaskId task) { return task.pid == task.tid; }

// Where `size` bytes can be borrowed for the length of one system call: below the stack's red zone. The
// borrower must put back what was there, since a small stack may have live data below it.
uint64_t ScratchAddress(uint64_t sp, size_t size);

}  // namespace xprof
