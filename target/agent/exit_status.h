// Exit statuses as shells give them.
#pragma once

#include <sys/wait.h>

namespace xprof {

// For a process that has ended: its own status, or 128 plus the signal that killed it.
inline int ShellExitStatus(int wait_status) {
  constexpr int kKilledBySignal = 128;
  return WIFSIGNALED(wait_status) ? kKilledBySignal + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace xprof
