#include "host/collect/signal_catcher.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "host/collect/process_family.h"
#include "target/base/posix.h"
#include "target/link/signals.h"

namespace xprof {
namespace {

struct CaughtSignal {
  int number = 0;  // Zero only wakes the reader.
  pid_t sender = 0;
  bool is_from_terminal = false;
  uint64_t time_ns = 0;
};

// These are global because a signal handler uses them. The pipe is never closed, because some handlers are
// never removed.
int queue_read_fd = -1;
int queue_write_fd = -1;
std::atomic<bool> stop_is_wanted = false;  // A SIGTSTP has come, and no SIGCONT since.

void OpenQueue() {
  Pipe queue;
  queue_read_fd = queue.read_end.Release();
  queue_write_fd = queue.write_end.Release();
  for (const int fd : {queue_read_fd, queue_write_fd}) fcntl(fd, F_SETFL, O_NONBLOCK);
}

// When the pipe is full the signal is lost, since a handler must not wait.
void Enqueue(const CaughtSignal& caught) {
  [[maybe_unused]] const ssize_t written = write(queue_write_fd, &caught, sizeof caught);
}

// NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): the pipe does not block.
bool Dequeue(CaughtSignal& caught) { return read(queue_read_fd, &caught, sizeof caught) == sizeof caught; }

void ClearQueue() {
  CaughtSignal stale;
  while (Dequeue(stale)) continue;
}

bool IsFatalFault(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGTRAP ||
         signal == SIGSYS || signal == SIGABRT || signal == SIGXCPU;
}

bool TerminalSends(int signal) {
  return signal == SIGINT || signal == SIGQUIT || signal == SIGTSTP || signal == SIGWINCH;
}

// Runs as a signal handler, so it may call only async-signal-safe functions.
void CatchSignal(int signal, siginfo_t* info, void* /*context*/) {
  const int saved_errno = errno;
  if (signal == SIGTSTP) stop_is_wanted = true;
  if (signal == SIGCONT) stop_is_wanted = false;

  const bool is_from_kernel = info->si_code > 0;
  // The kernel names us as the sender of SIGPIPE and SIGXFSZ.
  const bool is_from_us = !is_from_kernel && info->si_pid == getpid();
  const bool is_our_own_crash = IsFatalFault(signal) && (is_from_kernel || is_from_us);
  const bool is_about_our_child = signal == SIGCHLD && is_from_kernel;

  if (is_our_own_crash) {
    std::signal(signal, SIG_DFL);
    raise(signal);
  } else if (!is_from_us && !is_about_our_child) {
    Enqueue({.number = signal,
             .sender = is_from_kernel ? 0 : info->si_pid,
             .is_from_terminal = is_from_kernel && TerminalSends(signal),
             .time_ns = NowNs()});
  }
  errno = saved_errno;
}

bool IsOurDescendant(pid_t pid) {
  while (pid > 1 && pid != getpid()) pid = ParentOfProcess(pid);
  return pid == getpid();
}

}  // namespace

bool SignalRepeatFilter::IsRepeat(int signal, uint64_t time_ns) {
  // Long enough for a sender that is preempted between its two calls, and shorter than a person's second try.
  constexpr uint64_t kMergeNs = 50 * kMillisecond;
  if (signal >= SIGRTMIN) return false;  // The kernel never merges real-time signals either.

  const auto last = last_passed_ns_.find(signal);
  if (last != last_passed_ns_.end() && time_ns < last->second + kMergeNs) return true;

  last_passed_ns_[signal] = time_ns;
  // These two undo each other, so after the one, the other is no repeat.
  if (signal == SIGTSTP) last_passed_ns_.erase(SIGCONT);
  if (signal == SIGCONT) last_passed_ns_.erase(SIGTSTP);
  return false;
}

SignalCatcher::SignalCatcher() {
  if (queue_read_fd < 0) OpenQueue();
  ClearQueue();  // Of the signals that came between two runs.

  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    // These must stop a background job that touches its terminal, or the access is tried for ever.
    if (signal == SIGTTIN || signal == SIGTTOU) continue;
    // Ignored signals stay so, as under nohup. But scripts stop a background profiler with kill -INT.
    if (SignalHandlers::IsIgnored(signal) && signal != SIGINT && signal != SIGCONT) continue;

    handlers_.Install(signal, CatchSignal);
    // A signal that was meant for the app must not kill xprof while it finishes the result.
    if (!AsksToEnd(signal) && signal != SIGTSTP) handlers_.Keep(signal);
  }
}

std::optional<SignalRequest> SignalCatcher::Next(int timeout_ms) {
  pollfd awaited{.fd = queue_read_fd, .events = POLLIN};
  poll(&awaited, 1, timeout_ms);
  CaughtSignal caught;
  if (!Dequeue(caught) || caught.number == 0) return std::nullopt;

  if (caught.is_from_terminal && caught.number == SIGINT && ignores_ctrl_c_) return std::nullopt;
  if (!caught.is_from_terminal && repeats_.IsRepeat(caught.number, caught.time_ns)) return std::nullopt;
  return SignalRequest{.number = static_cast<uint8_t>(caught.number),
                       .is_from_terminal = caught.is_from_terminal,
                       .is_from_app = IsOurDescendant(caught.sender)};
}

void SignalCatcher::Wake() { Enqueue({}); }

// Not SIGSTOP: the kernel drops SIGTSTP for an orphaned group, which no shell would ever continue.
void SignalCatcher::StopThisProcess() {
  const struct sigaction default_action {};
  struct sigaction ours {};
  sigaction(SIGTSTP, &default_action, &ours);
  if (stop_is_wanted) raise(SIGTSTP);
  sigaction(SIGTSTP, &ours, nullptr);
}

void SignalCatcher::PretendContinued() { Enqueue({.number = SIGCONT, .time_ns = NowNs()}); }

}  // namespace xprof
