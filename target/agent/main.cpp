// The agent is three processes:
//
//   keeper    the process that the host starts; it only waits
//   worker    its child, which serves the host and runs the app
//   witness   its other child; see signal_witness.h
//
// If the keeper or the worker is killed, the other one ends the app and removes the run's files.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <string>
#include <system_error>
#include <vector>

#include "drivers/source/wake_main_thread.h"
#include "target/agent/exit_status.h"
#include "target/agent/session.h"
#include "target/base/failure.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

constexpr int kAgentFailed = 2;

struct HostConnection {
  int in_fd;
  int out_fd;
  std::string private_dir;  // Empty for a local run.
};

// The host may be waiting on any of these channels. It closes the link once it has read the outcome.
void ReportFailure(Link& link, const Problem& problem) {
  for (const Channel channel : {Channel::kRecords, Channel::kStdout, Channel::kStderr}) {
    link.Send(channel, "");
  }
  Outcome outcome;
  outcome.problem = problem;
  link.SendControl(outcome);

  std::string ignored;
  while (link.Receive(Channel::kControl, ignored)) continue;
}

void RunWorker(const HostConnection& host, const InheritedState& inherited, ProcessTree& tree,
               const Scratch& scratch) {
  prctl(PR_SET_NAME, "xprof-agent");
  prctl(PR_SET_PDEATHSIG, kWakeMainSignal);  // The run then sees that the keeper has gone.
  tree.AdoptOrphans();

  Link link(host.in_fd, host.out_fd, /*silence_limit_s=*/0, XPROF_AGENT_BANNER "\n");
  try {
    ServeHost(link, inherited, tree, scratch);
  } catch (const std::exception& error) {
    ReportFailure(link, ExplainException(error));
  }
}

// Takes and drops the signals to its group as they come, since pending ones count against a limit of the
// user's. Returns the worker's exit status.
int RunKeeper(pid_t worker) {
  prctl(PR_SET_NAME, "xprof-keeper");
  sigset_t all;
  sigfillset(&all);
  int wait_status = 0;
  while (waitpid(worker, &wait_status, WNOHANG) == 0) sigwaitinfo(&all, /*info=*/nullptr);
  return ShellExitStatus(wait_status);
}

// Returns twice: in the worker and in the keeper.
int Serve(const HostConnection& host, char** argv) {
  const InheritedState inherited = InheritedState::TakeOver();
  const Scratch scratch(host.private_dir);
  if (scratch.is_remote()) InheritedState::StopIgnoringSignals();
  GiveThreadsRoomyStacks();
  const SignalWitness witness(argv);
  ProcessTree tree(witness);
  tree.AdoptOrphans();

  const pid_t worker = fork();
  if (worker < 0) {
    const int error = errno;
    witness.KillAndReap();
    throw std::system_error(error, std::generic_category(), "cannot start a process");
  }

  int exit_status = 0;
  if (worker == 0) {
    RunWorker(host, inherited, tree, scratch);
  } else {
    exit_status = RunKeeper(worker);
    witness.KillAndReap();
  }

  tree.KillAndReap();
  scratch.Remove();
  return exit_status;
}

// Before there is a link, a failure is told in plain text, in place of the banner.
int ServeOrRefuse(const HostConnection& host, char** argv) {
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
  if (arguments.size() == 1 && arguments[0] == "--version") {
    return WriteAll(STDOUT_FILENO, XPROF_AGENT_BANNER "\n") ? EXIT_SUCCESS : kAgentFailed;
  }

  if (arguments.size() == 2 && arguments[0] == "--remote") {
    return ServeOrRefuse({STDIN_FILENO, STDOUT_FILENO, /*private_dir=*/arguments[1]}, argv);
  }

  if (arguments.size() == 2 && arguments[0] == "--local") {
    const auto socket = static_cast<int>(std::strtol(arguments[1].c_str(), nullptr, /*base=*/10));
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    return ServeOrRefuse({socket, socket, /*private_dir=*/""}, argv);
  }

  WriteAll(STDERR_FILENO, "xprof-agent: this program is started by xprof; run 'xprof -help'\n");
  return kAgentFailed;
}

}  // namespace
}  // namespace xprof

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a failed allocation can.
  return xprof::Main(argc, argv);
}
