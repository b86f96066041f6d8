#include "host/remote/transport.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <functional>
#include <thread>

#include "host/base/error.h"
#include "target/protocol/text.h"

namespace xprof {
namespace {

constexpr size_t kMaxComplaintBytes = 64 << 10;
constexpr int kAddSeals = 1033;  // glibc 2.17 has neither.
constexpr int kSealGrow = 4;

Error OutOfResources(const std::string& what) {
  return {"cannot " + what + ": " + ErrnoText(errno), "check this machine's memory and 'ulimit -a'"};
}

class ChildProcess final : public Transport {
 public:
  // `execute` runs in the child, and gets its end of the stream and a file for complaints.
  explicit ChildProcess(const std::function<void(int, int)>& execute) : complaints_(AnonymousFile()) {
    if (ftruncate(complaints_.get(), kMaxComplaintBytes) == 0) fcntl(complaints_.get(), kAddSeals, kSealGrow);
    SocketPair sockets;
    pid_ = fork();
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
    for (const int signal : {SIGTERM, SIGKILL}) {
      if (EndsWithin(500 * kMillisecond)) return;
      kill(pid_, signal);
    }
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

std::unique_ptr<Transport> SpawnCommand(const std::string& command) {
  return std::make_unique<ChildProcess>([&](int stream, int complaints) {
    for (const int ignored : {SIGINT, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2}) (void)signal(ignored, SIG_IGN);
    dup2(stream, STDIN_FILENO);
    dup2(stream, STDOUT_FILENO);
    dup2(complaints, STDERR_FILENO);
    execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
  });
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
