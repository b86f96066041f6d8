// A value that can be reached only through its lock.
#pragma once

#include <condition_variable>
#include <mutex>
#include <utility>

namespace xprof {

template <typename Value>
class Guarded {
 public:
  // Holds the lock for as long as it lives.
  class Access {
   public:
    explicit Access(Guarded& guarded) : guarded_(guarded), lock_(guarded.mutex_) {}

    Value& operator*() const { return guarded_.value_; }
    Value* operator->() const { return &guarded_.value_; }

    // Gives up the lock while `work` runs, and keeps `is_busy` set meanwhile. That flag is part of the value,
    // and tells other threads to wait for the outcome in place of doing the same work.
    template <typename Work>
    void RunUnlocked(bool& is_busy, const Work& work) {
      const BusyPeriod period(*this, is_busy);
      work();
    }

    // Gives up the lock until no thread is inside RunUnlocked with this flag.
    void WaitWhile(const bool& is_busy) {
      guarded_.work_ended_.wait(lock_, [&is_busy] { return !is_busy; });
    }

   private:
    class BusyPeriod {
     public:
      BusyPeriod(Access& access, bool& is_busy) : access_(access), is_busy_(is_busy) {
        is_busy_ = true;
        access_.lock_.unlock();
      }
      BusyPeriod(const BusyPeriod&) = delete;
      BusyPeriod& operator=(const BusyPeriod&) = delete;
      ~BusyPeriod() {
        access_.lock_.lock();
        is_busy_ = false;
        access_.guarded_.work_ended_.notify_all();
      }

     private:
      Access& access_;
      bool& is_busy_;
    };

    Guarded& guarded_;
    std::unique_lock<std::mutex> lock_;
  };

  template <typename... Arguments>
  explicit Guarded(Arguments&&... arguments) : value_(std::forward<Arguments>(arguments)...) {}

  Access Lock() { return Access(*this); }

 private:
  std::mutex mutex_;
  std::condition_variable work_ended_;
  Value value_;
};

}  // namespace xprof
