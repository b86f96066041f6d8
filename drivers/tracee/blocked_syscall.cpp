#include "drivers/tracee/blocked_syscall.h"

#include <sys/stat.h>
#include <sys/syscall.h>

#include <cstdlib>
#include <vector>

#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

bool IsWaitThatKernelResumes(long number) {
  switch (number) {
#ifdef SYS_poll  // Newer ports of Linux have only ppoll and pselect6.
    case SYS_poll:
    case SYS_select:
#endif
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_wait4:
    case SYS_waitid:
      return true;
    default:
      return false;
  }
}

bool IsPipeOrPlainFile(TaskId task, uint64_t fd) {
  struct stat file {};
  if (stat(TaskPath(task, "fd/" + std::to_string(fd)).c_str(), &file) != 0) return false;
  return S_ISFIFO(file.st_mode) || S_ISREG(file.st_mode);
}

}  // namespace

// The text is "running", or "-1 SP PC", or the system call's number, its six arguments, SP and PC.
BlockedSystemCall ParseBlockedSystemCall(const std::string& text) {
  BlockedSystemCall blocked;
  const std::vector<std::string> words = Split(Trim(text), ' ');
  if (words.empty()) return blocked;

  if (words[0] == "running") {
    blocked.state = BlockedSystemCall::State::kRunning;
  } else if (words.size() <= kSystemCallArgumentCount) {
    blocked.state = BlockedSystemCall::State::kOutsideSystemCalls;
  } else {
    blocked.state = BlockedSystemCall::State::kInSystemCall;
    blocked.call.number = std::strtol(words[0].c_str(), nullptr, /*base=*/10);
    for (size_t i = 0; i < kSystemCallArgumentCount; ++i) {
      blocked.call.arguments[i] = std::strtoull(words[i + 1].c_str(), nullptr, /*base=*/16);
    }
  }
  return blocked;
}

bool IsResumedExactly(TaskId task, const BlockedSystemCall& blocked) {
  if (blocked.state == BlockedSystemCall::State::kOutsideSystemCalls) return true;
  if (blocked.state != BlockedSystemCall::State::kInSystemCall) return false;

  // A read from a socket or a terminal can have a timeout of its own.
  if (blocked.call.number == SYS_read) return IsPipeOrPlainFile(task, blocked.call.arguments[0]);
  return IsWaitThatKernelResumes(blocked.call.number);
}

}  // namespace xprof
