// A forked child has a copy of every lock, and none of the threads that held them. So a child never touches
// its parent's locks: it starts with state of its own.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <type_traits>

namespace xprof {

// One more in a forked child than in its parent, and never zero. Safe in a signal handler.
uint32_t ForkGeneration();

// This process's one T, which is still there while the app's destructors and other threads run. A T that can
// be made from a `const T*` is given the parent's, or null. There is no guarded static here, because the
// guard is a lock too.
template <typename T>
T& PerProcess() {
  struct Instance {
    explicit Instance(const Instance* earlier) : parents(earlier), value(Make(earlier)) {}
    static T Make([[maybe_unused]] const Instance* earlier) {
      if constexpr (std::is_constructible_v<T, const T*>) {
        return T(earlier != nullptr ? &earlier->value : nullptr);
      } else {
        return T();
      }
    }

    const uint32_t generation = ForkGeneration();
    const Instance* parents;  // It may be half changed, so it is never freed. This keeps leak checkers quiet.
    T value;
  };
  static std::atomic<Instance*> current = nullptr;
  Instance* seen = current;
  while (seen == nullptr || seen->generation != ForkGeneration()) {
    auto fresh = std::make_unique<Instance>(seen);
    if (current.compare_exchange_strong(seen, fresh.get())) return fresh.release()->value;
  }
  return seen->value;
}

// Held while we take others' locks where the app itself would not: the dynamic linker's to walk a stack, and
// a runtime's to poll. A fork waits for that to end, so that its child does not find them taken.
class ForkDelay {
 public:
  ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay();

 private:
  const uint32_t generation_ = ForkGeneration();
};

}  // namespace xprof
