#include "target/inject/client/forks.h"

#include <pthread.h>

#include "target/inject/client/waiting.h"

namespace xprof {
namespace {

// Either side may be waiting for itself, if it forks in a callback or makes a traced call in a fork handler.
constexpr uint64_t kForkPatienceNs = kSecond;

std::atomic<uint32_t> fork_generation = 1;
std::atomic<int> forks_under_way = 0;
std::atomic<int> fork_delays = 0;

void BeforeFork() {
  ++forks_under_way;
  Patience patience(kForkPatienceNs);
  while (fork_delays > 0 && patience.Nap()) continue;
}

void AfterForkInParent() { --forks_under_way; }

void AfterForkInChild() {
  ++fork_generation;
  forks_under_way = 0;
  fork_delays = 0;
}

// At load time, since no later moment is sure to be outside a signal handler or a fork.
[[gnu::constructor]] void WatchForks() { pthread_atfork(BeforeFork, AfterForkInParent, AfterForkInChild); }

}  // namespace

uint32_t ForkGeneration() { return fork_generation.load(std::memory_order_relaxed); }

ForkDelay::ForkDelay() {
  Patience patience(kForkPatienceNs);
  ++fork_delays;
  while (forks_under_way > 0 && patience.IsLeft()) {
    --fork_delays;
    patience.Nap();
    ++fork_delays;
  }
}

ForkDelay::~ForkDelay() {
  if (generation_ == ForkGeneration()) --fork_delays;
}

}  // namespace xprof
