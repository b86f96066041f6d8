#include "drivers/ptrace/attach.h"

#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "drivers/tracee/tracee_registers.h"
#include "target/base/posix.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

constexpr uint64_t kOptions = 0x1f;  // Mark system call stops; follow fork, vfork, clone and exec.
constexpr uint64_t kNewerOptions = 0x80 | 0x100000;  // Seccomp stops; kill the app if we die. Linux 3.8

Problem ExplainRefusal(pid_t pid, int error) {
  const std::string tracer = FieldOf(ReadSmallFile(ProcPath(pid, "status")), "TracerPid");
  if (std::strtol(tracer.c_str(), nullptr, 10) != 0) {
    return {"ptrace is taken: process " + tracer + " traces xprof's children",
            "run xprof outside the debugger or strace"};
  }
  const long scope = ReadNumber("/proc/sys/kernel/yama/ptrace_scope", 0);
  if (scope >= 2) {
    return {"ptrace is forbidden (kernel.yama.ptrace_scope is " + std::to_string(scope) + ")",
            "run 'sudo sysctl kernel.yama.ptrace_scope=1' on the target (from 3, that takes a reboot)"};
  }
  return {"ptrace is blocked by a seccomp filter or security policy (" + ErrnoText(error) + ")",
          "allow that system call; for Docker, 'docker run --cap-add SYS_PTRACE'"};
}

}  // namespace

Problem AttachToChild(pid_t pid, bool& is_seized) {
  is_seized = Ptrace(kPtraceSeize, pid, 0, kOptions | kNewerOptions) == 0 ||
              Ptrace(kPtraceSeize, pid, 0, kOptions) == 0;
  if (is_seized) return {};
  if (Ptrace(PTRACE_ATTACH, pid) != 0) return ExplainRefusal(pid, errno);
  waitpid(pid, nullptr, __WALL);
  if (Ptrace(PTRACE_SETOPTIONS, pid, 0, kOptions | kNewerOptions) != 0)
    Ptrace(PTRACE_SETOPTIONS, pid, 0, kOptions);
  Ptrace(PTRACE_CONT, pid);
  return {};
}

Problem ProbePtrace() {
  const pid_t pid = fork();
  if (pid < 0)
    return {"cannot start a process (" + ErrnoText(errno) + ")", "raise 'ulimit -u' on the target"};
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) pause();
  }
  bool is_seized = false;
  Problem problem = AttachToChild(pid, is_seized);
  kill(pid, SIGKILL);
  for (int status = 0; waitpid(pid, &status, __WALL) == pid && WIFSTOPPED(status);) Ptrace(PTRACE_CONT, pid);
  return problem;
}

}  // namespace xprof
