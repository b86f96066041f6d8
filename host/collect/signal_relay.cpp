#include "host/collect/signal_relay.h"

#include <fcntl.h>
#include <poll.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "host/base/console.h"
#include "target/protocol/messages.h"

namespace xprof {
namespace {

constexpr uint64_t kGraceNs = 3 * kSecond;

struct Relayed {
  int number;
  AppSignal signal;
  bool ends_run;
};

constexpr Relayed kRelayed[] = {{SIGINT, AppSignal::kInterrupt, true}, {SIGTERM, AppSignal::kTerminate, true},
                                {SIGHUP, AppSignal::kHangUp, true},    {SIGQUIT, AppSignal::kQuit, true},
                                {SIGUSR1, AppSignal::kUser1, false},   {SIGUSR2, AppSignal::kUser2, false}};

struct Caught {
  int number;
  bool is_from_terminal;
};

std::atomic<int> caught_fd = -1;
std::atomic<bool> has_ended_a_run = false;

void Catch(int number, siginfo_t* info, void* /*context*/) {
  const int saved_errno = errno;
  const Caught caught{number, info->si_code == SI_KERNEL && number != SIGHUP};
  (void)!write(caught_fd, &caught, sizeof caught);
  errno = saved_errno;
}

}  // namespace

SignalRelay::SignalRelay(Link& link, bool is_remote) : link_(link), is_remote_(is_remote) {
  fcntl(caught_.write_end.get(), F_SETFL, O_NONBLOCK);
  caught_fd = caught_.write_end.get();
  for (const Relayed& relayed : kRelayed) {
    struct sigaction action {};
    sigaction(relayed.number, nullptr, &action);
    // Ignored signals stay so, as under nohup. But scripts stop a background profiler with kill -INT.
    if (relayed.number == SIGINT) ignores_terminal_ = action.sa_handler == SIG_IGN;
    if (relayed.number != SIGINT && action.sa_handler == SIG_IGN) continue;
    action.sa_sigaction = Catch;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(relayed.number, &action, nullptr);
    handled_.push_back(relayed.number);
  }
  thread_ = std::thread([this] { Run(); });
}

SignalRelay::~SignalRelay() {
  for (const int number : handled_)
    (void)signal(number, number == SIGINT && ignores_terminal_ ? SIG_IGN : SIG_DFL);
  caught_fd = -1;
  caught_.write_end.Reset();
  thread_.join();
}

bool SignalRelay::HasEndedARun() { return has_ended_a_run; }

void SignalRelay::Run() {
  constexpr int kTickMs = 50;
  for (;;) {
    if (NowNs() >= deadline_ns_) Escalate();
    pollfd awaited{caught_.read_end.get(), POLLIN, 0};
    if (poll(&awaited, 1, deadline_ns_ == Link::kForever ? -1 : kTickMs) <= 0) continue;
    Caught caught{};
    if (ReadSome(awaited.fd, &caught, sizeof caught) <= 0) return;
    for (const Relayed& relayed : kRelayed) {
      if (relayed.number != caught.number || (caught.is_from_terminal && ignores_terminal_)) continue;
      // A terminal has sent it to a local app already.
      if (is_remote_ || !caught.is_from_terminal) link_.SendControl(SignalRequest{relayed.signal});
      if (!relayed.ends_run) continue;
      has_ended_a_run = true;
      deadline_ns_ = std::min(deadline_ns_, NowNs() + kGraceNs);
    }
  }
}

void SignalRelay::Escalate() {
  if (std::exchange(has_killed_, true)) {
    deadline_ns_ = Link::kForever;
    return link_.Close();
  }
  deadline_ns_ = NowNs() + 3 * kGraceNs;
  Say("The run has not ended 3 s after the signal; killing what is left of the app");
  link_.SendControl(SignalRequest{AppSignal::kKill});
}

}  // namespace xprof
