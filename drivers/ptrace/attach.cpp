#include "drivers/ptrace/attach.h"

#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string>

#include "drivers/ptrace/hidden_stop_probe.h"
#include "drivers/tracee/ptrace_constants.h"
#include "drivers/tracee/tracee_access.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

// Marks the stops at system calls, and follows the app through every new thread, process and program.
constexpr uint64_t kBasicOptions = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                                   PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
// Also stops where our seccomp filter says, and kills the app if we die. This takes Linux 3.8.
constexpr uint64_t kAllOptions = kBasicOptions | kPtraceOptionTraceSeccomp | kPtraceOptionExitKill;

Problem ExplainRefusal(pid_t pid, int error) {
  const std::string tracer = FieldOf(ReadSmallFile(ProcPath(pid, "status")), "TracerPid");
  if (std::strtol(tracer.c_str(), nullptr, /*base=*/10) != 0) {
    return {"ptrace is taken: process " + tracer + " traces xprof's children",
            "run xprof outside the debugger or strace"};
  }

  constexpr long kYamaAdminOnly = 2;
  const long scope = ReadNumber("/proc/sys/kernel/yama/ptrace_scope", /*fallback=*/0);
  if (scope >= kYamaAdminOnly) {
    return {"ptrace is forbidden (kernel.yama.ptrace_scope is " + std::to_string(scope) + ")",
            "run 'sudo sysctl kernel.yama.ptrace_scope=1' on the target (from 3, that takes a reboot)"};
  }

  return {"ptrace is blocked by a seccomp filter or security policy (" + ErrnoText(error) + ")",
          "allow that system call; for Docker, 'docker run --cap-add SYS_PTRACE'"};
}

}  // namespace

void IdleUntilKilled() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (;;) pause();
}

void KillAndReapTracee(pid_t pid) {
  kill(pid, SIGKILL);
  for (;;) {
    int status = 0;
    const pid_t reported = waitpid(pid, &status, __WALL);
    if (reported != pid || !WIFSTOPPED(status)) return;
    KernelTraceeAccess().Restart(PTRACE_CONT, pid);
  }
}

AttachMethod MethodWithoutSeize() {
  static const bool hides_stops = KernelHidesTracedStops();
  return hides_stops ? AttachMethod::kAttachHidingStops : AttachMethod::kAttach;
}

Result<AttachMethod> AttachToChild(pid_t pid) {
  TraceeAccess& access = KernelTraceeAccess();
  if (access.Seize(pid, kAllOptions) || access.Seize(pid, kBasicOptions)) return AttachMethod::kSeize;

  // The older request stops the child, and options can be set only during that stop.
  if (access.Ptrace(PTRACE_ATTACH, pid, /*address=*/0, /*data=*/0) != 0) return ExplainRefusal(pid, errno);
  waitpid(pid, nullptr, __WALL);
  if (access.Ptrace(PTRACE_SETOPTIONS, pid, /*address=*/0, kAllOptions) != 0) {
    access.Ptrace(PTRACE_SETOPTIONS, pid, /*address=*/0, kBasicOptions);
  }
  access.Restart(PTRACE_CONT, pid);
  return MethodWithoutSeize();
}

void FollowDescendantsOf(pid_t tid) {
  KernelTraceeAccess().Ptrace(PTRACE_SETOPTIONS, tid, /*address=*/0, kBasicOptions);
}

Problem ProbePtrace() {
  const pid_t pid = fork();
  if (pid < 0) {
    return {"cannot start a process (" + ErrnoText(errno) + ")", "raise 'ulimit -u' on the target"};
  }
  if (pid == 0) IdleUntilKilled();

  const Result<AttachMethod> attached = AttachToChild(pid);
  KillAndReapTracee(pid);
  return attached.problem();
}

}  // namespace xprof
