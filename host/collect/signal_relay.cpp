#include "host/collect/signal_relay.h"

#include <fcntl.h>
#include <poll.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include <algorithm>
#include <array>
#include <mutex>
#include <span>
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

// Each relay's pipe, or zero. The handlers are there while any relay is.
std::array<std::atomic<int>, SignalRelay::kMostAtOnce> caught_fds;
std::mutex relays_mutex;
size_t relay_count = 0;
std::vector<int> handled;
bool ignores_terminal = false;
std::atomic<bool> has_ended_a_run = false;

void Catch(int number, siginfo_t* info, void* /*context*/) {
  const int saved_errno = errno;
  const Caught caught{number, info->si_code == SI_KERNEL && number != SIGHUP};
  for (const int fd : caught_fds) {
    if (fd != 0) (void)!write(fd, &caught, sizeof caught);
  }
  errno = saved_errno;
}

}  // namespace

SignalRelay::SignalRelay(Link& link, Delivery delivery) : link_(link), delivery_(delivery) {
  fcntl(caught_.write_end.get(), F_SETFL, O_NONBLOCK);
  const std::lock_guard lock(relays_mutex);
  *std::find(caught_fds.begin(), caught_fds.end(), 0) = caught_.write_end.get();
  for (const Relayed& relayed : ++relay_count == 1 ? kRelayed : std::span<const Relayed>()) {
    struct sigaction action {};
    sigaction(relayed.number, nullptr, &action);
    // Ignored signals stay so, as under nohup. But scripts stop a background profiler with kill -INT.
    if (relayed.number == SIGINT) ignores_terminal = action.sa_handler == SIG_IGN;
    if (relayed.number != SIGINT && action.sa_handler == SIG_IGN) continue;
    action.sa_sigaction = Catch;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(relayed.number, &action, nullptr);
    handled.push_back(relayed.number);
  }
  thread_ = std::thread([this] { Run(); });
}

SignalRelay::~SignalRelay() {
  const std::lock_guard lock(relays_mutex);
  for (const int number : --relay_count == 0 ? std::exchange(handled, {}) : std::vector<int>())
    (void)signal(number, number == SIGINT && ignores_terminal ? SIG_IGN : SIG_DFL);
  *std::find(caught_fds.begin(), caught_fds.end(), caught_.write_end.get()) = 0;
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
      if (relayed.number != caught.number || (caught.is_from_terminal && ignores_terminal)) continue;
      // A terminal has sent it to a local app already.
      if (delivery_ == Delivery::kRemote || !caught.is_from_terminal)
        link_.SendControl(SignalRequest{relayed.signal});
      if (!relayed.ends_run) continue;
      has_ended_a_run = true;
      if (delivery_ == Delivery::kNoApp) link_.SendControl(ControlRequest{Control::kStop});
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
