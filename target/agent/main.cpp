// The agent is three processes. The worker does the job; the keeper, its parent, only waits. Whichever dies
// first, the other ends the app and removes the run's files. The keeper's other child is the signal witness.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>
#include <exception>
#include <system_error>

#include "target/agent/session.h"
#include "target/base/failure.h"

namespace xprof {
namespace {

constexpr int kAgentFailed = 2;

struct Connection {
  int in_fd;
  int out_fd;
  std::string private_dir;  // Empty for a local run.
};

// The host may be waiting on any of these channels. It closes the link once it has read the outcome.
void ReportFailure(Link& link, const Problem& problem) {
  for (const Channel channel : {Channel::kRecords, Channel::kStdout, Channel::kStderr})
    link.Send(channel, "");
  Outcome outcome;
  outcome.problem = problem;
  link.SendControl(outcome);
  std::string ignored;
  while (link.Receive(Channel::kControl, ignored)) continue;
}

void Work(const Connection& host, const InheritedState& inherited, ProcessTree& tree,
          const Scratch& scratch) {
  prctl(PR_SET_NAME, "xprof-agent");
  prctl(PR_SET_PDEATHSIG, SIGCHLD);  // Wakes the run, which then sees that the keeper has gone.
  AdoptOrphans();
  // Only a run sets a limit to the host's silence, since only then would an app be left behind.
  Link link(host.in_fd, host.out_fd, /*silence_limit_s=*/0, XPROF_AGENT_BANNER "\n");
  try {
    ServeHost(link, !host.private_dir.empty(), inherited, tree, scratch);
  } catch (const std::exception& error) {
    ReportFailure(link, ExplainException(error));
  }
}

// Takes the signals to the group as they come, since pending ones count against a limit of the user's.
int AwaitWorker(pid_t worker) {
  sigset_t all;
  sigfillset(&all);
  int status = 0;
  while (waitpid(worker, &status, WNOHANG) == 0) sigwaitinfo(&all, nullptr);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int Serve(const Connection& host, char** argv) {
  const InheritedState inherited = InheritedState::TakeOver();
  if (!host.private_dir.empty()) InheritedState::StopIgnoringSignals();
  GiveThreadsRoomyStacks();
  const Scratch scratch(host.private_dir);
  const SignalWitness witness(argv);
  ProcessTree tree(witness);
  AdoptOrphans();
  const pid_t worker = fork();
  if (worker < 0) {
    const int error = errno;
    witness.KillAndReap();
    throw std::system_error(error, std::generic_category(), "cannot start a process");
  }
  int status = 0;
  if (worker == 0) {
    Work(host, inherited, tree, scratch);
  } else {
    prctl(PR_SET_NAME, "xprof-keeper");
    status = AwaitWorker(worker);
    witness.KillAndReap();
  }
  tree.KillAndReap();
  scratch.Remove();
  return status;
}

int ServeOrRefuse(const Connection& host, char** argv) {
  try {
    return Serve(host, argv);
  } catch (const std::exception& error) {
    const Problem problem = ExplainException(error);
    WriteAll(host.out_fd, XPROF_AGENT_REFUSAL + problem.what + "\n" + problem.remedy + "\n");
    return kAgentFailed;
  }
}

int Main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() == 1 && arguments[0] == "--version")
    return WriteAll(STDOUT_FILENO, XPROF_AGENT_BANNER "\n") ? 0 : kAgentFailed;
  if (arguments.size() == 2 && arguments[0] == "--remote")
    return ServeOrRefuse({STDIN_FILENO, STDOUT_FILENO, arguments[1]}, argv);
  if (arguments.size() == 2 && arguments[0] == "--local") {
    const auto fd = static_cast<int>(std::strtol(arguments[1].c_str(), nullptr, 10));
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return ServeOrRefuse({fd, fd, ""}, argv);
  }
  WriteAll(STDERR_FILENO, "xprof-agent: this program is started by xprof; run 'xprof -help'\n");
  return kAgentFailed;
}

}  // namespace
}  // namespace xprof

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  return xprof::Main(argc, argv);
}
