// The agent forks a supervisor, which forks the probe. Both write letters to one pipe; see TrialLetter.
#include "target/inject/server/trial_build.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <mutex>

#include "target/base/posix.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// All that is needed after the fork, when nothing may be allocated.
struct TrialLaunch {
  const char* probe_path;
  const char* working_dir;
  char* const* environment;
  uint64_t limit_ns;
  int input;
  int asker;
};

std::vector<std::string> TrialEnvironment(const TrialRequest& trial) {
  // A build that warmed the app's cache would hide how long the app's own takes.
  std::vector<std::string> environment = {"POCL_KERNEL_CACHE=0"};
  for (const std::string& entry : trial.environment) {
    if (!StartsWith(entry, kTraceVariable) && !StartsWith(entry, "POCL_KERNEL_CACHE="))
      environment.push_back(entry);
  }
  return environment;
}

[[noreturn]] void ExecProbe(const TrialLaunch& launch, int letters) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  (void)signal(SIGCHLD, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(launch.input, STDIN_FILENO);
  dup2(letters, STDOUT_FILENO);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  const char* arguments[] = {kProbeFile, "trial", nullptr};
  if (chdir(launch.working_dir) == 0)
    execve(launch.probe_path, const_cast<char**>(arguments), launch.environment);
  _exit(1);
}

bool HasHungUp(int socket) {
  pollfd state{socket, 0, 0};
  return poll(&state, 1, 0) > 0;
}

// Time is counted in ticks, so that none passes while the job is stopped.
[[noreturn]] void SuperviseProbe(const TrialLaunch& launch, int letters) {
  constexpr uint64_t kTickNs = 20 * kMillisecond;
  constexpr uint64_t kTidyingNs = kSecond;  // For a runtime to remove its temporary files.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  // The CPU time of a child that nobody waits for does not count as the app's.
  (void)signal(SIGCHLD, SIG_IGN);
  const pid_t probe = fork();
  if (probe == 0) ExecProbe(launch, letters);
  if (probe < 0) _exit(1);
  setpgid(probe, probe);
  uint64_t left_ns = launch.limit_ns;
  while (waitpid(probe, nullptr, WNOHANG) == 0) {
    if (left_ns < kTickNs) {
      const TrialLetter letter = TrialLetter::kOutOfTime;
      WriteAll(letters, &letter, 1);
      break;
    }
    const timespec tick = ToTimespec(kTickNs);
    nanosleep(&tick, nullptr);
    left_ns -= kTickNs;
    // The app has its answer, or is gone. The run cannot end before we do.
    if (HasHungUp(launch.asker)) left_ns = std::min(left_ns, kTidyingNs);
  }
  kill(-probe, SIGKILL);
  wait(nullptr);
  _exit(0);
}

// Returns the reading end of the pipe. It ends when the supervisor and the probe have, or were never forked.
UniqueFd ForkSupervisor(const TrialLaunch& launch) {
  // Another trial's supervisor must not inherit the writing end.
  static std::mutex mutex;
  const std::lock_guard<std::mutex> lock(mutex);
  Pipe letters;
  if (fork() == 0) SuperviseProbe(launch, letters.write_end.get());
  return std::move(letters.read_end);
}

TrialOutcome ReadOutcome(int letters) {
  bool has_started = false;
  TrialLetter letter = TrialLetter::kStarted;
  while (ReadSome(letters, &letter, 1) == 1) {
    if (letter == TrialLetter::kBuilt) return TrialOutcome::kBuilds;
    if (letter == TrialLetter::kFailed) return TrialOutcome::kFails;
    if (letter == TrialLetter::kOutOfTime) return TrialOutcome::kHangs;
    has_started = true;
  }
  return has_started ? TrialOutcome::kCrashes : TrialOutcome::kNotTried;
}

}  // namespace

TrialOutcome RunTrialBuild(const std::string& probe_path, const TrialRequest& trial, int asker) {
  const UniqueFd input = AnonymousFile();
  if (!WriteAll(input.get(), EncodeRecord(trial)) || lseek(input.get(), 0, SEEK_SET) != 0)
    return TrialOutcome::kNotTried;
  const std::vector<std::string> environment = TrialEnvironment(trial);
  const std::vector<char*> environment_array = ExecArray(environment);
  const TrialLaunch launch{probe_path.c_str(),
                           trial.working_dir.c_str(),
                           environment_array.data(),
                           trial.limit_seconds * kSecond,
                           input.get(),
                           asker};
  return ReadOutcome(ForkSupervisor(launch).get());
}

}  // namespace xprof
