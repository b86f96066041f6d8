#include "host/remote/prompt.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <vector>

#include "host/base/error.h"
#include "host/base/escape.h"
#include "target/base/text.h"

namespace xprof {
namespace {

std::mutex terminal_mutex;  // Held by the login that may ask questions.

std::mutex logins_mutex;  // Guards login_count.
std::condition_variable login_ended;
size_t login_count = 0;

// The signal handler uses these two.
std::atomic<bool> logins_are_cancelled = false;
std::atomic<int> socket_to_shut_down = -1;

UniqueFd OpenTerminal() { return UniqueFd(open("/dev/tty", O_RDWR | O_CLOEXEC)); }

void CancelLogins(int /*signal*/, siginfo_t* /*info*/, void* /*context*/) {
  const int saved_errno = errno;
  logins_are_cancelled = true;
  shutdown(socket_to_shut_down, SHUT_RDWR);
  errno = saved_errno;
}

termios ModesForQuestion(const termios& usual, Echo echo) {
  termios modes = usual;
  modes.c_lflag |= ICANON;
  if (echo == Echo::kOff) modes.c_lflag &= ~tcflag_t{ECHO};
  // Ctrl-C ends the line instead of the process, and Ctrl-Z cannot leave the shell without its echo.
  modes.c_lflag &= ~tcflag_t{ISIG};
  modes.c_cc[VEOL] = usual.c_cc[VINTR];
  return modes;
}

// A server may have worded the text.
std::string PrintableLines(const std::string& text) {
  std::vector<std::string> lines = Split(text, '\n');
  for (std::string& line : lines) line = Printable(line);
  return Join(lines, "\n");
}

}  // namespace

bool HasTerminal() { return static_cast<bool>(OpenTerminal()); }

LoginDialogue::LoginDialogue() {
  const std::lock_guard lock(logins_mutex);
  ++login_count;
}

LoginDialogue::~LoginDialogue() {
  if (terminal_lock_) {
    // A login that went well has restored the modes, and a pager may have set its own since.
    const bool must_restore = WasCancelled() && tcgetpgrp(terminal_.get()) == getpgrp();
    if (must_restore) tcsetattr(terminal_.get(), TCSAFLUSH, &modes_);
    socket_to_shut_down = -1;
    handlers_.reset();
    terminal_lock_.unlock();
  }
  const std::lock_guard lock(logins_mutex);
  --login_count;
  login_ended.notify_all();
}

void LoginDialogue::TakeTerminal() {
  if (terminal_lock_) return;
  terminal_ = OpenTerminal();
  if (!terminal_) return;
  terminal_lock_ = std::unique_lock(terminal_mutex);
  tcgetattr(terminal_.get(), &modes_);
  handlers_.emplace();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    if (!SignalHandlers::IsIgnored(signal)) handlers_->Install(signal, CancelLogins);
  }
  ThrowIfCancelled();
}

void LoginDialogue::ShutDownWhenCancelled(int socket) {
  if (!terminal_lock_) return;
  client_socket_.Reset(fcntl(socket, F_DUPFD_CLOEXEC, 0));  // The login may close its own first.
  socket_to_shut_down = client_socket_.get();
  ThrowIfCancelled();
}

std::optional<std::string> LoginDialogue::Ask(const std::string& question, Echo echo) {
  TakeTerminal();
  if (!terminal_lock_) return std::nullopt;
  ThrowIfCancelled();

  termios usual_modes{};
  tcgetattr(terminal_.get(), &usual_modes);
  const termios question_modes = ModesForQuestion(usual_modes, echo);
  // The flush drops what was typed before the question, which was meant for something else, perhaps another
  // host.
  tcsetattr(terminal_.get(), TCSAFLUSH, &question_modes);
  WriteAll(terminal_.get(), PrintableLines(question));
  std::string answer = ReadAnswer();
  tcsetattr(terminal_.get(), TCSANOW, &usual_modes);

  if (!answer.ends_with('\n')) logins_are_cancelled = true;  // By Ctrl-C, Ctrl-D or a signal.
  if (echo == Echo::kOff || WasCancelled()) WriteAll(terminal_.get(), "\n");
  ThrowIfCancelled();
  answer.pop_back();
  return answer;
}

// The signal that cancels may go to another thread, so this one looks now and then.
std::string LoginDialogue::ReadAnswer() const {
  constexpr int kTickMs = 100;
  pollfd awaited{.fd = terminal_.get(), .events = POLLIN};
  while (poll(&awaited, 1, kTickMs) <= 0) {
    if (WasCancelled()) return {};
  }
  char line[4096];  // The most that a terminal takes as one line.
  const ssize_t size = ReadSome(terminal_.get(), line, sizeof line);
  return size > 0 ? std::string(line, static_cast<size_t>(size)) : std::string();
}

bool LoginDialogue::WasCancelled() { return logins_are_cancelled; }

void LoginDialogue::ThrowIfCancelled() {
  if (WasCancelled()) throw Error("the login was cancelled", "");
}

void LoginDialogue::AwaitAll() {
  std::unique_lock lock(logins_mutex);
  login_ended.wait(lock, [] { return login_count == 0; });
  ThrowIfCancelled();
}

}  // namespace xprof
