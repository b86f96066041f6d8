#include "target/trace/trial_build.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "target/protocol/posix.h"
#include "target/protocol/text.h"

namespace xprof {

TrialOutcome RunTrialBuild(const std::string& probe_path, const TrialRequest& trial) {
  // A build that warmed the app's cache would hide how long the app's own takes.
  std::vector<const char*> environment = {"POCL_KERNEL_CACHE=0"};
  for (const std::string& entry : trial.environment) {
    if (!StartsWith(entry, kTraceVariable) && !StartsWith(entry, "POCL_KERNEL_CACHE="))
      environment.push_back(entry.c_str());
  }
  environment.push_back(nullptr);
  const char* arguments[] = {kProbeFile, "trial", nullptr};
  const UniqueFd input = AnonymousFile();
  if (!WriteAll(input.get(), EncodeRecord(trial)) || lseek(input.get(), 0, SEEK_SET) != 0)
    return TrialOutcome::kNotTried;
  Pipe verdict;
  if (fork() == 0) {
    // The CPU time of a child that nobody waits for does not count as the app's.
    (void)signal(SIGCHLD, SIG_IGN);
    if (fork() != 0) {
      wait(nullptr);
      _exit(0);
    }
    (void)signal(SIGCHLD, SIG_DFL);
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(input.get(), STDIN_FILENO);
    dup2(verdict.write_end.get(), STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    if (chdir(trial.working_dir.c_str()) == 0)
      execve(probe_path.c_str(), const_cast<char**>(arguments), const_cast<char**>(environment.data()));
    _exit(1);
  }
  verdict.write_end.Reset();
  std::string said;
  for (char letter = 0; said.size() < 2 && ReadSome(verdict.read_end.get(), &letter, 1) == 1;) said += letter;
  return said == "SB"   ? TrialOutcome::kBuilds
         : said == "SF" ? TrialOutcome::kFails
         : said == "S"  ? TrialOutcome::kCrashes
                        : TrialOutcome::kNotTried;
}

}  // namespace xprof
