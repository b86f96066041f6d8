// How the tracers survive a fork. A forked child has a copy of every lock, and none of the threads that held
// them. So a child never touches its parent's locks: it starts with state of its own.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <type_traits>

namespace xprof {
namespace tracer {

// One more in a forked child than in its parent, and never zero. Safe in a signal handler.
uint32_t ForkGeneration();

// A type of PerProcess() that has a constructor from this gets to see its parent process's object.
template <typename State>
struct ParentProcess {
  const State* state;  // Null unless this process was forked. It may be in the middle of a change.
};

// The object of PerProcess(), with the fork generation that made it.
template <typename State>
struct StateOfProcess {
  explicit StateOfProcess(const StateOfProcess* of_parent)
      : StateOfProcess(of_parent, std::is_constructible<State, ParentProcess<State>>()) {}
  StateOfProcess(const StateOfProcess* of_parent, std::true_type /*wants_parent*/)
      : parent(of_parent), state(ParentProcess<State>{of_parent != nullptr ? &of_parent->state : nullptr}) {}
  StateOfProcess(const StateOfProcess* of_parent, std::false_type /*wants_parent*/)
      : parent(of_parent), state() {}

  const uint32_t generation = ForkGeneration();
  // The parent's object may be half changed, so it is never freed. This pointer keeps leak checkers quiet.
  const StateOfProcess* parent;
  State state;
};

// This process's one object of the type. It is never destroyed, so it is still there while the app's
// destructors and other threads run at exit.
template <typename State>
State& PerProcess() {
  // A static with a constructor would have a guard, and the guard is a lock too.
  static std::atomic<StateOfProcess<State>*> current{nullptr};

  StateOfProcess<State>* seen = current;
  while (seen == nullptr || seen->generation != ForkGeneration()) {
    auto fresh = std::make_unique<StateOfProcess<State>>(seen);
    if (current.compare_exchange_strong(seen, fresh.get())) return fresh.release()->state;
  }
  return seen->state;
}

// A fork waits while one of these exists. Hold one while taking others' locks where the app itself would not:
// the dynamic linker's to walk a stack, and a runtime's to poll. A child then does not find them taken.
class ForkDelay {
 public:
  ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay();

 private:
  const uint32_t generation_ = ForkGeneration();
};

}  // namespace tracer
}  // namespace xprof
