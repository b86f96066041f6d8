#include <pthread.h>

#include <csignal>
#include <cstdlib>
#include <mutex>
#include <new>

#include "gpu/common/events.h"

namespace xprof {
namespace {

constexpr useconds_t kPollIntervalUs = 10000;

struct Poller {
  std::mutex mutex;                                // Held while polling.
  std::array<std::atomic<void (*)()>, 2> polls{};  // One for each API.
  std::atomic<bool> has_thread = false;
  bool has_exited = false;
};

// False after the last time, since the runtimes are being torn down by then.
bool PollAll(bool is_last) {
  Poller& poller = Immortal<Poller>();
  const std::lock_guard lock(poller.mutex);
  if (poller.has_exited) return false;
  for (void (*poll)() : poller.polls) {
    if (poll != nullptr) Guarded(poll);
  }
  poller.has_exited = is_last;
  return true;
}

void* PollUntilExit(void* /*unused*/) {
  pthread_setname_np(pthread_self(), "xprof-tracer");
  while (PollAll(false)) usleep(kPollIntervalUs);
  return nullptr;
}

void StartThread() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);  // The app's signals must go to the app's threads.
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_t thread; pthread_create(&thread, nullptr, PollUntilExit, nullptr) == 0) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  (void)std::atexit([] { PollAll(true); });
  pthread_atfork(nullptr, nullptr, [] { new (&Immortal<Poller>()) Poller(); });
}

}  // namespace

void KeepPolling(void (*poll)()) {
  Poller& poller = Immortal<Poller>();
  for (auto& slot : poller.polls) {
    void (*held)() = slot;
    if (held == poll) return;
    if (held == nullptr && (slot.compare_exchange_strong(held, poll) || held == poll)) break;
  }
  if (!poller.has_thread.exchange(true)) StartThread();
}

}  // namespace xprof
