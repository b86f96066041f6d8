#include "host/remote/transport.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

#include "host/base/error.h"
#include "target/base/failure.h"
#include "target/base/text.h"

namespace xprof {
namespace {

constexpr size_t kMaxErrorOutputBytes = 64 << 10;
constexpr int kCannotExecuteStatus = 127;  // As a shell's.
// F_ADD_SEALS and F_SEAL_GROW, which glibc 2.17 does not name.
constexpr int kAddSeals = 1033;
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

// Whether a process is the one at the stream's other end, or only passes the stream on, as ssh does.
enum class ChildRole : uint8_t { kPeer, kClient };

// A process of this machine. Its stderr is a file that cannot grow, and not a pipe, so nobody has to drain
// it.
class ChildProcess final : public Transport {
 public:
  // `execute` runs in the child, and gets its end of the stream and that file. It returns only if it fails.
  ChildProcess(ChildRole role, const std::function<void(int stream, int error_output)>& execute)
      : role_(role), error_output_(AnonymousFile()) {
    if (ftruncate(error_output_.get(), kMaxErrorOutputBytes) == 0) {
      fcntl(error_output_.get(), kAddSeals, kSealGrow);
    }

    SocketPair sockets;
    pid_ = fork();
    if (pid_ < 0 && errno == EAGAIN) throw Error(OutOfTasks().what, OutOfTasks().remedy);
    if (pid_ < 0) throw OutOfResources("start a process");
    if (pid_ == 0) {
      execute(sockets.theirs.get(), error_output_.get());
      const char* cause = strerror(errno);  // NOLINT(concurrency-mt-unsafe): the child has one thread.
      WriteAll(error_output_.get(), cause, strlen(cause));
      _exit(kCannotExecuteStatus);
    }
    stream_ = std::move(sockets.ours);
  }

  ~ChildProcess() override {
    stream_.Reset();
    // A client that ignores Ctrl-C would ask its question again.
    if (EndsWithin(LoginDialogue::WasCancelled() ? 0 : kSecond)) return;
    KillWithDescendants(pid_);
    waitpid(pid_, nullptr, 0);
  }

  int fd() const override { return stream_.get(); }

  std::string ErrorOutput() const override {
    std::string text(kMaxErrorOutputBytes, '\0');
    if (pread(error_output_.get(), text.data(), text.size(), /*offset=*/0) < 0) return {};
    return text.substr(0, text.find('\0'));
  }

  std::optional<int> AwaitExitStatus() override {
    constexpr int kSshFailed = 255;
    constexpr int kKilledBySignal = 128;
    if (!EndsWithin(kSecond)) return std::nullopt;
    const bool is_client = role_ == ChildRole::kClient;
    if (WIFSIGNALED(wait_status_)) {
      return is_client ? std::nullopt : std::optional(kKilledBySignal + WTERMSIG(wait_status_));
    }
    if (is_client && WEXITSTATUS(wait_status_) == kSshFailed) return std::nullopt;
    return WEXITSTATUS(wait_status_);
  }

 private:
  bool EndsWithin(uint64_t limit_ns) {
    constexpr auto kPause = std::chrono::microseconds(200);  // Every run ends with this wait.
    const uint64_t deadline_ns = NowNs() + limit_ns;
    while (!has_ended_ && waitpid(pid_, &wait_status_, WNOHANG) == 0) {
      if (NowNs() > deadline_ns) return false;
      std::this_thread::sleep_for(kPause);
    }
    has_ended_ = true;
    return true;
  }

  const ChildRole role_;
  UniqueFd error_output_;
  UniqueFd stream_;
  pid_t pid_ = 0;
  bool has_ended_ = false;
  int wait_status_ = 0;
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
  auto child = std::make_unique<ChildProcess>(ChildRole::kClient, [&](int stream, int error_output) {
    IgnoreSignalsToTheJob();
    dup2(stream, STDIN_FILENO);
    dup2(stream, STDOUT_FILENO);
    dup2(error_output, STDERR_FILENO);
    execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
  });
  dialogue.ShutDownWhenCancelled(child->fd());
  return child;
}

std::unique_ptr<Transport> SpawnLocalAgent(const std::string& path) {
  return std::make_unique<ChildProcess>(ChildRole::kPeer, [&](int stream, int /*error_output*/) {
    fcntl(stream, F_SETFD, 0);  // It stays open across the exec.
    execl(path.c_str(), "xprof-agent", "--local", std::to_string(stream).c_str(), nullptr);
  });
}

ProgramOutput RunProgram(const std::vector<std::string>& words) {
  constexpr size_t kMaxOutputBytes = 16 << 20;
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  const ChildProcess child(ChildRole::kPeer, [&](int stream, int error_output) {
    std::signal(SIGCHLD, SIG_DFL);  // ssh waits for the commands of "Match exec".
    dup2(stream, STDIN_FILENO);
    dup2(stream, STDOUT_FILENO);
    dup2(error_output, STDERR_FILENO);
    execvp(arguments[0], arguments.data());
  });
  shutdown(child.fd(), SHUT_WR);
  std::string text = ReadToEnd(child.fd(), kMaxOutputBytes);
  return {.text = std::move(text), .errors = child.ErrorOutput()};
}

std::string LastWords(const std::string& text) {
  constexpr size_t kMaxLines = 3;
  constexpr size_t kMaxLineBytes = 200;
  std::vector<std::string> lines;
  for (const std::string& line : Split(text, '\n')) {
    const std::string trimmed = Trim(line);
    if (!trimmed.empty()) lines.push_back(trimmed.substr(0, kMaxLineBytes));
    if (lines.size() > kMaxLines) lines.erase(lines.begin());
  }
  return Join(lines, " / ");
}

}  // namespace xprof
