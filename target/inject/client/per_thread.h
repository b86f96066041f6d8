// State that each thread of the app has for itself, so that tracing a call takes no lock.
#pragma once

#include <pthread.h>

namespace xprof {
namespace tracer {

// Lends this thread's object of the type, which is made at its first use and destroyed when the thread ends.
// It allocates, so it is not for ITT tasks.
//
// A thread_local with a destructor would do, but that needs glibc 2.18.
template <typename State>
class PerThread {
 public:
  PerThread() : slot_(OwnSlot()), was_lent_(slot_.is_lent) {
    slot_.is_lent = true;
    // A signal handler that makes a traced call must not touch what it has interrupted.
    state_ = was_lent_ ? new State() : Kept(slot_);
  }
  PerThread(const PerThread&) = delete;
  PerThread& operator=(const PerThread&) = delete;
  ~PerThread() {
    if (was_lent_) delete state_;
    slot_.is_lent = was_lent_;
  }

  State* operator->() const { return state_; }

 private:
  struct Slot {
    State* state;
    volatile bool is_lent;
  };

  static Slot& OwnSlot() {
    thread_local Slot slot{};
    return slot;
  }

  static void DestroyKept(void* state) {
    OwnSlot().state = nullptr;
    delete static_cast<State*>(state);
  }

  static State* Kept(Slot& slot) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static pthread_key_t key;
    static bool has_key;
    if (slot.state != nullptr) return slot.state;

    slot.state = new State();
    pthread_once(&once, [] { has_key = pthread_key_create(&key, DestroyKept) == 0; });
    if (has_key) pthread_setspecific(key, slot.state);
    return slot.state;
  }

  Slot& slot_;
  const bool was_lent_;
  State* state_ = nullptr;
};

}  // namespace tracer
}  // namespace xprof
