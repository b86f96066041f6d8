// The agent forks a supervisor, which forks the probe program. Both write TrialProgress to one pipe.
#include "target/inject/server/trial_build.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <utility>
#include <vector>

#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/inject/abi/trace.h"
#include "target/inject/server/inherited_descriptors.h"

namespace xprof {
namespace {

// All that is needed after the fork. The agent has threads, so its child may allocate nothing.
struct TrialLaunch {
  const char* probe_path = nullptr;
  const char* working_dir = nullptr;
  char* const* environment = nullptr;
  uint64_t limit_ns = 0;
  int request_fd = -1;  // A file with the encoded TrialRequest.
  int apps_socket = -1;
};

// The app's own environment, but with no tracing. PoCL's cache is off too, because a trial that filled it
// would hide how long the app's own build takes.
std::vector<std::string> TrialEnvironment(const TrialRequest& trial) {
  std::vector<std::string> environment = {"POCL_KERNEL_CACHE=0"};
  for (const std::string& entry : trial.environment) {
    const bool is_replaced = StartsWith(entry, kTraceVariable) || StartsWith(entry, "POCL_KERNEL_CACHE=");
    if (!is_replaced) environment.push_back(entry);
  }
  return environment;
}

// NOLINTBEGIN(concurrency-mt-unsafe): a forked child has one thread.

[[noreturn]] void ExecProbe(const TrialLaunch& launch, int progress_fd) {
  // A group of its own, so that the compiler's helpers can be killed with it.
  setpgid(/*pid=*/0, /*pgid=*/0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);

  // These undo what the supervisor has set for itself.
  (void)signal(SIGCHLD, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, /*oset=*/nullptr);

  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  dup2(launch.request_fd, STDIN_FILENO);
  dup2(progress_fd, STDOUT_FILENO);
  const int null_device = open("/dev/null", O_WRONLY);
  if (null_device >= 0) dup2(null_device, STDERR_FILENO);

  const char* arguments[] = {kProbeFile, "trial", nullptr};
  if (chdir(launch.working_dir) == 0)
    execve(launch.probe_path, const_cast<char**>(arguments), launch.environment);
  _exit(EXIT_FAILURE);
}

// poll reports a hang-up even when no event is asked for.
bool HasHungUp(int socket) {
  pollfd state{socket};
  return poll(&state, 1, /*timeout=*/0) > 0;
}

// Returns false if the time is up first. Time is counted in ticks, so that none passes while the job is
// stopped.
bool WaitForProbe(pid_t probe, const TrialLaunch& launch) {
  constexpr uint64_t kTickNs = 20 * kMillisecond;
  constexpr uint64_t kCleanUpNs = kSecond;  // For a runtime to remove its temporary files.

  uint64_t left_ns = launch.limit_ns;
  while (waitpid(probe, /*status=*/nullptr, WNOHANG) == 0) {
    if (left_ns < kTickNs) return false;
    const timespec tick = ToTimespec(kTickNs);
    nanosleep(&tick, /*remaining=*/nullptr);
    left_ns -= kTickNs;

    // The app has its answer, or is gone. The run cannot end before the trial does, so that must be soon.
    if (HasHungUp(launch.apps_socket)) left_ns = std::min(left_ns, kCleanUpNs);
  }
  return true;
}

[[noreturn]] void SuperviseProbe(const TrialLaunch& launch, int progress_fd) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, /*oset=*/nullptr);
  // The kernel then reaps the probe program, and its CPU time does not count as that of the agent's children,
  // which is the app's.
  (void)signal(SIGCHLD, SIG_IGN);
  CloseDescriptorsExcept(
      {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, launch.request_fd, launch.apps_socket, progress_fd});

  const pid_t probe = fork();
  if (probe == 0) ExecProbe(launch, progress_fd);
  if (probe < 0) _exit(EXIT_FAILURE);
  setpgid(probe, probe);  // Here too, since either process may run first.

  if (!WaitForProbe(probe, launch)) {
    const TrialProgress progress = TrialProgress::kOutOfTime;
    WriteAll(progress_fd, &progress, sizeof progress);
  }
  kill(-probe, SIGKILL);
  wait(/*status=*/nullptr);
  _exit(EXIT_SUCCESS);
}

// NOLINTEND(concurrency-mt-unsafe)

// Returns the reading end of the pipe. The pipe ends when the supervisor and the probe program have ended,
// and at once if they could not be forked.
UniqueFd ForkSupervisor(const TrialLaunch& launch) {
  Pipe progress;
  if (fork() == 0) {
    progress.read_end.Reset();  // That leaves the supervisor a free descriptor, even at the limit.
    SuperviseProbe(launch, progress.write_end.get());
  }
  return std::move(progress.read_end);
}

TrialOutcome ReadTrialOutcome(int progress_fd) {
  bool has_started = false;
  TrialProgress progress = TrialProgress::kStarted;
  while (ReadSome(progress_fd, &progress, sizeof progress) > 0) {
    if (progress == TrialProgress::kBuilt) return TrialOutcome::kBuilds;
    if (progress == TrialProgress::kFailed) return TrialOutcome::kFails;
    if (progress == TrialProgress::kOutOfTime) return TrialOutcome::kHangs;
    has_started = true;
  }
  return has_started ? TrialOutcome::kCrashes : TrialOutcome::kNotTried;
}

}  // namespace

TrialOutcome RunTrialBuild(const std::string& probe_path, const TrialRequest& trial, int apps_socket) {
  const UniqueFd request = AnonymousFile();
  if (!WriteAll(request.get(), EncodeRecord(trial))) return TrialOutcome::kNotTried;
  if (lseek(request.get(), /*offset=*/0, SEEK_SET) != 0) return TrialOutcome::kNotTried;

  const std::vector<std::string> environment = TrialEnvironment(trial);
  const std::vector<char*> environment_array = ExecArray(environment);
  TrialLaunch launch;
  launch.probe_path = probe_path.c_str();
  launch.working_dir = trial.working_dir.c_str();
  launch.environment = environment_array.data();
  launch.limit_ns = trial.limit_seconds * kSecond;
  launch.request_fd = request.get();
  launch.apps_socket = apps_socket;

  const UniqueFd progress = ForkSupervisor(launch);
  return ReadTrialOutcome(progress.get());
}

}  // namespace xprof
