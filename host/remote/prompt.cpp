#include "host/remote/prompt.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <atomic>
#include <cerrno>
#include <condition_variable>

#include "host/base/error.h"
#include "host/base/escape.h"
#include "target/base/text.h"

namespace xprof {
namespace {

std::mutex terminal_mutex;

std::mutex logins_mutex;
std::condition_variable login_ended;
size_t login_count = 0;

std::atomic<bool> logins_are_cancelled = false;
std::atomic<int> socket_to_cut = -1;

UniqueFd OpenTerminal() { return UniqueFd(open("/dev/tty", O_RDWR | O_CLOEXEC)); }

void CancelLogins(int /*signal*/, siginfo_t* /*info*/, void* /*context*/) {
  const int saved_errno = errno;
  logins_are_cancelled = true;
  shutdown(socket_to_cut, SHUT_RDWR);
  errno = saved_errno;
}

}  // namespace

bool HasTerminal() { return static_cast<bool>(OpenTerminal()); }

LoginDialogue::LoginDialogue() {
  const std::lock_guard lock(logins_mutex);
  ++login_count;
}

LoginDialogue::~LoginDialogue() {
  if (turn_) {
    // A login that went well has restored the modes, and a pager may have set its own since.
    if (WasCancelled() && tcgetpgrp(terminal_.get()) == getpgrp())
      tcsetattr(terminal_.get(), TCSAFLUSH, &modes_);
    socket_to_cut = -1;
    handlers_.reset();
    turn_.unlock();
  }
  const std::lock_guard lock(logins_mutex);
  --login_count;
  login_ended.notify_all();
}

void LoginDialogue::TakeTerminal() {
  if (turn_) return;
  terminal_ = OpenTerminal();
  if (!terminal_) return;
  turn_ = std::unique_lock(terminal_mutex);
  tcgetattr(terminal_.get(), &modes_);
  handlers_.emplace();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    if (!SignalHandlers::IsIgnored(signal)) handlers_->Install(signal, CancelLogins);
  }
  ThrowIfCancelled();
}

void LoginDialogue::CutWhenCancelled(int socket) {
  if (!turn_) return;
  cut_socket_.Reset(fcntl(socket, F_DUPFD_CLOEXEC, 0));  // The login may close its own first.
  socket_to_cut = cut_socket_.get();
  ThrowIfCancelled();
}

std::optional<std::string> LoginDialogue::Ask(const std::string& question, bool echo) {
  TakeTerminal();
  if (!turn_) return std::nullopt;
  ThrowIfCancelled();
  termios before{};
  tcgetattr(terminal_.get(), &before);
  // Ctrl-C ends the line instead of the process, and Ctrl-Z cannot leave the shell without its echo.
  termios during = before;
  during.c_lflag = (before.c_lflag | ICANON) & ~static_cast<tcflag_t>(ISIG | (echo ? 0 : ECHO));
  during.c_cc[VEOL] = before.c_cc[VINTR];
  // What was typed before the question was meant for something else, perhaps another host.
  tcsetattr(terminal_.get(), TCSAFLUSH, &during);
  std::vector<std::string> lines = Split(question, '\n');
  for (std::string& line : lines) line = Printable(line);
  WriteAll(terminal_.get(), Join(lines, "\n"));
  std::string answer = ReadAnswer();
  tcsetattr(terminal_.get(), TCSANOW, &before);
  if (!answer.ends_with('\n')) logins_are_cancelled = true;
  if (!echo || WasCancelled()) WriteAll(terminal_.get(), "\n");
  ThrowIfCancelled();
  answer.pop_back();
  return answer;
}

// The signal that cancels may go to another thread, so this one looks now and then.
std::string LoginDialogue::ReadAnswer() const {
  constexpr int kTickMs = 100;
  pollfd awaited{terminal_.get(), POLLIN, 0};
  while (poll(&awaited, 1, kTickMs) <= 0) {
    if (WasCancelled()) return {};
  }
  char line[4096];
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
