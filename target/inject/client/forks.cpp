#include "target/inject/client/forks.h"

#include <pthread.h>

#include "target/inject/client/waiting.h"

namespace xprof {
namespace tracer {
namespace {

// A fork and a ForkDelay wait for each other only this long. Either may be waiting for its own thread, if the
// app forks in a callback or makes a traced call in a fork handler.
constexpr uint64_t kForkTimeoutNs = kSecond;

std::atomic<uint32_t> fork_generation{1};
std::atomic<int> forks_under_way{0};
std::atomic<int> fork_delays{0};

void BeforeFork() {
  ++forks_under_way;
  WaitBudget budget(kForkTimeoutNs);
  while (fork_delays > 0) {
    if (!budget.SleepBriefly()) return;
  }
}

void AfterForkInParent() { --forks_under_way; }

void AfterForkInChild() {
  ++fork_generation;
  forks_under_way = 0;
  fork_delays = 0;
}

// This is done at load time, since no later moment is sure to be outside a signal handler or a fork.
[[gnu::constructor]] void WatchForks() { pthread_atfork(BeforeFork, AfterForkInParent, AfterForkInChild); }

}  // namespace

uint32_t ForkGeneration() { return fork_generation.load(std::memory_order_relaxed); }

ForkDelay::ForkDelay() {
  WaitBudget budget(kForkTimeoutNs);
  ++fork_delays;
  // A fork that is already waiting goes first, or busy threads could keep it waiting.
  while (forks_under_way > 0 && budget.HasTimeLeft()) {
    --fork_delays;
    budget.SleepBriefly();
    ++fork_delays;
  }
}

ForkDelay::~ForkDelay() {
  // A child that was forked meanwhile has started its count from zero.
  if (generation_ == ForkGeneration()) --fork_delays;
}

}  // namespace tracer
}  // namespace xprof
