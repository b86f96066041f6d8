#include "target/inject/client/poller.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>

#include "target/inject/client/agent_link.h"
#include "target/inject/client/forks.h"
#include "target/inject/client/ring_writer.h"
#include "target/inject/client/waiting.h"

namespace xprof {
namespace tracer {
namespace {

constexpr useconds_t kPollIntervalUs = 10000;
constexpr size_t kMaxPollFunctions = 3;  // One for each device API, and one for a GPU's own measurements.

// The app may call exit from a callback of a poll, or while it holds a lock that a poll waits for.
constexpr uint64_t kPollLockTimeoutNs = 2 * kSecond;

struct Poller {
  CheckedMutex mutex;  // Held while polling.
  std::array<std::atomic<PollFunction>, kMaxPollFunctions> functions{};
  std::atomic<bool> has_thread{false};
  // After the poll at exit there is no other, since the runtimes are being torn down.
  std::atomic<bool> has_exited{false};
};

void CallPollFunctions(Poller& poller) {
  const ForkDelay delay;
  for (const PollFunction poll : poller.functions) {
    if (poll != nullptr) RunEvenIfOff(poll);
  }
}

// Returns false once the process is exiting.
bool PollFromThread() {
  Poller& poller = PerProcess<Poller>();
  const BoundedLock lock(poller.mutex, kPollLockTimeoutNs);
  if (poller.has_exited || !lock.is_held()) return false;

  CallPollFunctions(poller);
  return true;
}

void PollAtExit() {
  Poller& poller = PerProcess<Poller>();
  const BoundedLock lock(poller.mutex, kPollLockTimeoutNs);
  // A forked child runs its parent's exit handler as well as its own.
  const bool had_exited = poller.has_exited.exchange(true);
  if (!had_exited && lock.is_held()) CallPollFunctions(poller);
}

// It opens no file, since that could take the number that the app expects for one of its own.
bool HaveAppThreadsEnded() {
  // The link leads nowhere once the main thread has ended. See proc(5).
  if (access("/proc/self/exe", F_OK) == 0) return false;

  // The directory has two links, and one for each thread. The main thread stays in it as a zombie.
  constexpr nlink_t kLinksWithMainAndThisThread = 4;
  struct stat tasks = {};
  // Before glibc 2.33, the C library has no symbol named stat.
  const long outcome = syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, /*flags=*/0);
  return outcome == 0 && tasks.st_nlink == kLinksWithMainAndThisThread;
}

void* PollUntilExit(void* /*unused*/) {
  pthread_setname_np(pthread_self(), "xprof-tracer");
  KeepThisThreadOnSharedRing();
  while (PollFromThread()) {
    // After pthread_exit in main, the process exits when its last thread ends.
    if (HaveAppThreadsEnded()) return nullptr;
    usleep(kPollIntervalUs);
  }

  // Ending the thread would run the runtimes' thread-local destructors while the exit frees what they use.
  while (true) pause();
}

// Without the thread, commands are still read wherever the app waits for them.
void StartPollingThread() {
  // The thread inherits the mask, so the app's signals go to the app's threads.
  const BlockedSignals blocked;
  pthread_t thread;
  const int error = pthread_create(&thread, /*attr=*/nullptr, PollUntilExit, /*arg=*/nullptr);
  if (error == 0) pthread_detach(thread);
}

}  // namespace

void KeepPolling(PollFunction poll) {
  Poller& poller = PerProcess<Poller>();
  for (std::atomic<PollFunction>& slot : poller.functions) {
    PollFunction present = slot;
    if (present == poll) return;
    if (present != nullptr) continue;

    // If another thread takes the slot first, `present` becomes that thread's function.
    const bool has_taken_slot = slot.compare_exchange_strong(present, poll);
    if (has_taken_slot || present == poll) break;
  }

  const bool had_thread = poller.has_thread.exchange(true);
  if (had_thread) return;
  StartPollingThread();
  (void)std::atexit(PollAtExit);
}

bool IsLastPoll() { return PerProcess<Poller>().has_exited; }

}  // namespace tracer
}  // namespace xprof
