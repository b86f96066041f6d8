#include "drivers/ptrace/hidden_stop_probe.h"

#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "drivers/ptrace/attach.h"
#include "drivers/tracee/tracee_access.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

// Tells the agent the id of a new child, and then, when asked, whether that child is seen to be stopped. The
// agent has threads, so only async-signal-safe calls are allowed here.
[[noreturn]] void ActAsParent(int questions, int answers) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const pid_t child = fork();
  if (child < 0) _exit(EXIT_FAILURE);
  if (child == 0) IdleUntilKilled();
  WriteAll(answers, &child, sizeof child);

  char question = 0;
  ReadSome(questions, &question, sizeof question);
  const bool is_stop_seen = waitpid(child, /*stat_loc=*/nullptr, WUNTRACED | WNOHANG) == child;
  WriteAll(answers, &is_stop_seen, sizeof is_stop_seen);

  waitpid(child, /*stat_loc=*/nullptr, /*options=*/0);
  _exit(EXIT_SUCCESS);
}

// Attaching sends a SIGSTOP. A tracer that passes it on stops the whole process.
bool AttachAndStop(pid_t pid) {
  TraceeAccess& access = KernelTraceeAccess();
  if (access.Ptrace(PTRACE_ATTACH, pid, /*address=*/0, /*data=*/0) != 0) return false;
  waitpid(pid, /*stat_loc=*/nullptr, __WALL);
  access.Restart(PTRACE_CONT, pid, SIGSTOP);
  return waitpid(pid, /*stat_loc=*/nullptr, __WALL) == pid;
}

}  // namespace

bool KernelHidesTracedStops() {
  const Pipe questions;
  Pipe answers;
  const pid_t parent = fork();
  if (parent < 0) return false;
  if (parent == 0) ActAsParent(questions.read_end.get(), answers.write_end.get());
  answers.write_end.Reset();

  bool is_hidden = false;
  pid_t child = 0;
  if (ReadSome(answers.read_end.get(), &child, sizeof child) == sizeof child) {
    const bool is_stopped = AttachAndStop(child);
    WriteAll(questions.write_end.get(), "?");
    bool is_stop_seen = true;
    ReadSome(answers.read_end.get(), &is_stop_seen, sizeof is_stop_seen);
    is_hidden = is_stopped && !is_stop_seen;
    KillAndReapTracee(child);
  }
  waitpid(parent, /*stat_loc=*/nullptr, /*options=*/0);
  return is_hidden;
}

}  // namespace xprof
