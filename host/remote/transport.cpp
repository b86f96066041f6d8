#include "host/remote/transport.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <functional>
#include <thread>

#include "host/base/error.h"
#include "target/base/failure.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr size_t kMaxComplaintBytes = 64 << 10;
constexpr int kAddSeals = 1033;  // glibc 2.17 has neither.
constexpr int kSealGrow = 4;

Error OutOfResources(const std::string& what) {
  return {"cannot " + what + ": " + ErrnoText(errno), "check this machine's memory and 'ulimit -a'"};
}

// Kernels that do not list a task's children get only the process itself killed.
void KillWithDescendants(pid_t root) {
  std::vector<pid_t> family = {root};
  for (size_t index = 0; index < family.size(); ++index) {
    const std::string children = ReadSmallFile(fmt::format("/proc/{0}/task/{0}/children", family[index]));
    for (const std::string& child : Split(children, ' ')) family.push_back(std::stoi(child));
  }
  for (const pid_t pid : family) kill(pid, SIGKILL);
}

// SIGTTIN and SIGTTOU must still stop a client that wants to ask something from the background.
void IgnoreSignalsToTheJob() {
  for (int number = 1; number < NSIG; ++number) {
    if (number != SIGCHLD && number != SIGTTIN && number != SIGTTOU) std::signal(number, SIG_IGN);
  }
}

class ChildProcess final : public Transport {
 public:
  // `execute` runs in the child, and gets its end of the stream and a file for complaints.
  explicit ChildProcess(const std::function<void(int, int)>& execute) : complaints_(AnonymousFile()) {
    if (ftruncate(complaints_.get(), kMaxComplaintBytes) == 0) fcntl(complaints_.get(), kAddSeals, kSealGrow);
    SocketPair sockets;
    pid_ = fork();
    if (pid_ < 0 && errno == EAGAIN) throw Error(OutOfTasks().what, OutOfTasks().remedy);
    if (pid_ < 0) throw OutOfResources("start a process");
    if (pid_ == 0) {
      execute(sockets.theirs.get(), complaints_.get());
      const char* cause = strerror(errno);
      WriteAll(complaints_.get(), cause, strlen(cause));
      _exit(127);
    }
    stream_ = std::move(sockets.ours);
  }

  ~ChildProcess() override {
    stream_.Reset();
    // A client that ignores Ctrl-C would ask its question again.
    if (!LoginDialogue::WasCancelled() && EndsWithin(kSecond)) return;
    KillWithDescendants(pid_);
    waitpid(pid_, nullptr, 0);
  }

  int fd() const override { return stream_.get(); }

  std::string Complaints() const override {
    std::string text(kMaxComplaintBytes, '\0');
    (void)!pread(complaints_.get(), text.data(), text.size(), 0);
    return text.substr(0, text.find('\0'));
  }

 private:
  bool EndsWithin(uint64_t limit_ns) const {
    for (const uint64_t deadline_ns = NowNs() + limit_ns; waitpid(pid_, nullptr, WNOHANG) == 0;) {
      if (NowNs() > deadline_ns) return false;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    return true;
  }

  UniqueFd complaints_;
  UniqueFd stream_;
  pid_t pid_ = 0;
};

}  // namespace

SocketPair::SocketPair() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) throw OutOfResources("make a socket");
  ours.Reset(ends[0]);
  theirs.Reset(ends[1]);
}

std::unique_ptr<Transport> SpawnCommand(const std::string& command, LoginDialogue& dialogue) {
  dialogue.TakeTerminal();
  auto child = std::make_unique<ChildProcess>([&](int stream, int complaints) {
    IgnoreSignalsToTheJob();
    dup2(stream, STDIN_FILENO);
    dup2(stream, STDOUT_FILENO);
    dup2(complaints, STDERR_FILENO);
    execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
  });
  dialogue.CutWhenCancelled(child->fd());
  return child;
}

std::unique_ptr<Transport> SpawnLocalAgent(const std::string& path) {
  return std::make_unique<ChildProcess>([&](int stream, int /*complaints*/) {
    fcntl(stream, F_SETFD, 0);
    execl(path.c_str(), "xprof-agent", "--local", std::to_string(stream).c_str(), nullptr);
  });
}

std::string LastWords(const std::string& text) {
  constexpr size_t kMaxLines = 3;
  constexpr size_t kMaxLineBytes = 200;
  std::vector<std::string> lines;
  for (const std::string& line : Split(text, '\n')) {
    if (!Trim(line).empty()) lines.push_back(Trim(line).substr(0, kMaxLineBytes));
    if (lines.size() > kMaxLines) lines.erase(lines.begin());
  }
  return Join(lines, " / ");
}

}  // namespace xprof
