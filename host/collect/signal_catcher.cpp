#include "host/collect/signal_catcher.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/link/signals.h"

namespace xprof {
namespace {

struct CaughtSignal {
  int number = 0;  // Zero only wakes the reader.
  pid_t sender = 0;
  bool is_from_terminal = false;
  uint64_t time_ns = 0;
};

// A pipe that is never closed, because some handlers are never removed.
int queue_read_fd = -1;
int queue_write_fd = -1;
std::atomic<bool> stop_is_wanted = false;

void Enqueue(const CaughtSignal& caught) {
  [[maybe_unused]] const ssize_t written = write(queue_write_fd, &caught, sizeof caught);
}

bool Dequeue(CaughtSignal& caught) { return read(queue_read_fd, &caught, sizeof caught) == sizeof caught; }

bool IsFatalFault(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGTRAP ||
         signal == SIGSYS || signal == SIGABRT || signal == SIGXCPU;
}

bool TerminalSends(int signal) {
  return signal == SIGINT || signal == SIGQUIT || signal == SIGTSTP || signal == SIGWINCH;
}

void CatchSignal(int signal, siginfo_t* info, void* /*context*/) {
  const int saved_errno = errno;
  const bool is_from_kernel = info->si_code > 0;
  // The kernel names us as the sender of SIGPIPE and SIGXFSZ.
  const bool is_from_us = !is_from_kernel && info->si_pid == getpid();
  if (signal == SIGTSTP) stop_is_wanted = true;
  if (signal == SIGCONT) stop_is_wanted = false;
  if (IsFatalFault(signal) && (is_from_kernel || is_from_us)) {
    std::signal(signal, SIG_DFL);
    raise(signal);
  } else if (!is_from_us && !(signal == SIGCHLD && is_from_kernel)) {
    Enqueue({signal, is_from_kernel ? 0 : info->si_pid, is_from_kernel && TerminalSends(signal), NowNs()});
  }
  errno = saved_errno;
}

bool IsOurDescendant(pid_t pid) {
  while (pid > 1 && pid != getpid()) {
    const std::string status = ReadSmallFile(fmt::format("/proc/{}/status", pid));
    pid = static_cast<pid_t>(std::strtol(Between(status, "\nPPid:", "\n").c_str(), nullptr, 10));
  }
  return pid == getpid();
}

}  // namespace

SignalCatcher::SignalCatcher() {
  if (queue_read_fd < 0) {
    Pipe queue;
    queue_read_fd = queue.read_end.Release();
    queue_write_fd = queue.write_end.Release();
    for (const int fd : {queue_read_fd, queue_write_fd}) fcntl(fd, F_SETFL, O_NONBLOCK);
  }
  CaughtSignal stale;
  while (Dequeue(stale)) continue;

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
  pollfd awaited{queue_read_fd, POLLIN, 0};
  poll(&awaited, 1, timeout_ms);
  CaughtSignal caught;
  if (!Dequeue(caught) || caught.number == 0) return std::nullopt;
  if (caught.is_from_terminal && caught.number == SIGINT && ignores_ctrl_c_) return std::nullopt;
  if (!caught.is_from_terminal && IsRepeat(caught.number, caught.time_ns)) return std::nullopt;
  return SignalRequest{static_cast<uint8_t>(caught.number), caught.is_from_terminal,
                       IsOurDescendant(caught.sender)};
}

// timeout(1) signals its child and then its group. The kernel merges the two if the first is still pending,
// and so do we. Real-time signals are never merged.
bool SignalCatcher::IsRepeat(int signal, uint64_t time_ns) {
  constexpr uint64_t kMergeNs = 50 * kMillisecond;
  if (signal >= SIGRTMIN) return false;
  if (last_caught_ns_.contains(signal) && time_ns < last_caught_ns_[signal] + kMergeNs) return true;
  last_caught_ns_[signal] = time_ns;
  // These two undo each other.
  if (signal == SIGTSTP) last_caught_ns_.erase(SIGCONT);
  if (signal == SIGCONT) last_caught_ns_.erase(SIGTSTP);
  return false;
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
