#include "drivers/tracee/blocked_syscall.h"

#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdlib>

#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/system/proc_files.h"

namespace xprof {

// The text is "running", or "-1 SP PC", or the call's number, its six arguments, SP and PC.
BlockedCall ParseBlockedCall(const std::string& text) {
  BlockedCall blocked;
  const std::vector<std::string> words = Split(Trim(text), ' ');
  if (words.empty()) return blocked;
  if (words[0] == "running") {
    blocked.state = BlockedCall::State::kRunning;
  } else if (words.size() <= blocked.call.arguments.size()) {
    blocked.state = BlockedCall::State::kOutsideCalls;
  } else {
    blocked.state = BlockedCall::State::kInCall;
    blocked.call.number = std::strtol(words[0].c_str(), nullptr, 10);
    for (size_t i = 0; i < blocked.call.arguments.size(); ++i)
      blocked.call.arguments[i] = std::strtoull(words[i + 1].c_str(), nullptr, 16);
  }
  return blocked;
}

BlockedCall ReadBlockedCall(TaskId task) {
  constexpr size_t kLongestText = 256;
  return ParseBlockedCall(ReadSmallFile(TaskPath(task, "syscall"), kLongestText));
}

bool IsResumedExactly(TaskId task, const BlockedCall& blocked) {
  constexpr long kResumedCalls[] = {
#ifdef SYS_poll
      SYS_poll,  SYS_select,
#endif
      SYS_futex, SYS_nanosleep, SYS_clock_nanosleep, SYS_ppoll, SYS_pselect6, SYS_wait4, SYS_waitid,
  };
  if (blocked.state != BlockedCall::State::kInCall) return blocked.state == BlockedCall::State::kOutsideCalls;
  const SystemCall& call = blocked.call;
  if (call.number != SYS_read)
    return std::count(std::begin(kResumedCalls), std::end(kResumedCalls), call.number) != 0;
  // Sockets and terminals can have timeouts of their own.
  struct stat file {};
  const std::string path = TaskPath(task, "fd/" + std::to_string(call.arguments[0]));
  return stat(path.c_str(), &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISREG(file.st_mode));
}

}  // namespace xprof
