// A call of wait4 or waitid by a traced thread, which the driver may answer in the kernel's place.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>

#include "drivers/tracee/system_call.h"
#include "drivers/tracee/tracee_access.h"

namespace xprof {

// `change` is always what SIGCHLD would tell of a child that has stopped or gone on.
class ChildWait {
 public:
  // Takes any system call. One of another kind asks for nothing.
  ChildWait(TraceeAccess& access, TaskId waiter, const SystemCall& call);

  bool AsksFor(const siginfo_t& change) const;
  // Whether the change is left to be reported again.
  bool OnlyLooks() const;
  // Writes the change into the memory of the waiter, which must be stopped. Returns the system call's result.
  int64_t Answer(const siginfo_t& change) const;

 private:
  bool Selects(pid_t child) const;
  bool WriteStatus(uint64_t address, const siginfo_t& change) const;

  TraceeAccess& access_;
  const TaskId waiter_;
  const SystemCall call_;
  int options_ = 0;
};

}  // namespace xprof
