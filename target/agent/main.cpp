// The agent is two processes. The worker does the job; the keeper, its parent, only waits. Whichever dies
// first, the other ends the app and removes the run's files.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>
#include <exception>

#include "target/agent/session.h"

namespace xprof {
namespace {

// A dead network sends no end of file. A local link always does.
constexpr unsigned kRemoteSilenceLimitS = 25;

int Fail(const std::string& message) {
  WriteAll(STDERR_FILENO, "xprof-agent: " + message + "\n");
  return 2;
}

int Serve(int in_fd, int out_fd, const std::string& private_dir) {
  const bool is_remote = !private_dir.empty();
  const InheritedState inherited = InheritedState::TakeOver();
  const Scratch scratch(private_dir);
  ProcessTree tree;
  AdoptOrphans();
  const pid_t worker = fork();
  if (worker < 0) return Fail("cannot start a process: " + ErrnoText(errno));
  int status = 0;
  if (worker == 0) {
    prctl(PR_SET_NAME, "xprof-agent");
    prctl(PR_SET_PDEATHSIG, kOrphanedSignal);
    AdoptOrphans();
    WriteAll(out_fd, XPROF_AGENT_BANNER "\n");
    Link link(in_fd, out_fd, is_remote ? kRemoteSilenceLimitS : 0);
    ServeHost(link, is_remote, inherited, tree, scratch);
  } else {
    prctl(PR_SET_NAME, "xprof-keeper");
    while (waitpid(worker, &status, 0) < 0 && errno == EINTR) continue;
  }
  tree.KillAndReap();
  scratch.Remove();
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int Main(const std::vector<std::string>& arguments) {
  if (arguments.size() == 1 && arguments[0] == "--version")
    return WriteAll(STDOUT_FILENO, XPROF_AGENT_BANNER "\n") ? 0 : 2;
  if (arguments.size() == 2 && arguments[0] == "--remote")
    return Serve(STDIN_FILENO, STDOUT_FILENO, arguments[1]);
  if (arguments.size() == 2 && arguments[0] == "--local") {
    const auto fd = static_cast<int>(std::strtol(arguments[1].c_str(), nullptr, 10));
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return Serve(fd, fd, "");
  }
  return Fail("this program is started by xprof; run 'xprof -help'");
}

}  // namespace
}  // namespace xprof

int main(int argc, char** argv) {
  try {
    return xprof::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return xprof::Fail(error.what());
  }
}
