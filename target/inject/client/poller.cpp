#include <pthread.h>

#include <csignal>
#include <cstdlib>

#include "target/inject/client/sites.h"
#include "target/inject/client/forks.h"

namespace xprof {
namespace {

constexpr useconds_t kPollIntervalUs = 10000;

struct Poller {
  CheckedMutex mutex;                              // Held while polling.
  std::array<std::atomic<void (*)()>, 2> polls{};  // One for each API.
  std::atomic<bool> has_thread = false;
  std::atomic<bool> has_exited = false;
};

// False after the last time, since the runtimes are being torn down by then.
bool PollAll(bool is_last) {
  constexpr uint64_t kExitPatienceNs = 2 * kSecond;
  Poller& poller = PerProcess<Poller>();
  // The app may call exit from a callback of the poll, or while it holds a lock that the poll waits for.
  const BoundedLock lock(poller.mutex, kExitPatienceNs);
  const bool has_exited = is_last ? poller.has_exited.exchange(true) : poller.has_exited.load();
  if (has_exited || !lock) return false;
  const ForkDelay delay;
  for (void (*poll)() : poller.polls) {
    if (poll != nullptr) EvenIfOff(poll);
  }
  return true;
}

void* PollUntilExit(void* /*unused*/) {
  pthread_setname_np(pthread_self(), "xprof-tracer");
  while (PollAll(/*is_last=*/false)) usleep(kPollIntervalUs);
  return nullptr;
}

void StartThread() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);  // The app's signals must go to the app's threads.
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_t thread; pthread_create(&thread, nullptr, PollUntilExit, nullptr) == 0) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  (void)std::atexit([] { PollAll(/*is_last=*/true); });
}

}  // namespace

void KeepPolling(void (*poll)()) {
  Poller& poller = PerProcess<Poller>();
  for (auto& slot : poller.polls) {
    void (*held)() = slot;
    if (held == poll) return;
    if (held == nullptr && (slot.compare_exchange_strong(held, poll) || held == poll)) break;
  }
  if (!poller.has_thread.exchange(true)) StartThread();
}

}  // namespace xprof
