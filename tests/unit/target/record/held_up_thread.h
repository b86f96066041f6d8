// Holds one thread up at a chosen point, to see what others can do meanwhile.
#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <future>

namespace xprof {

class HeldUpThread {
 public:
  // The first thread to call it waits there until the end of Run(). Later calls return at once.
  void HoldHere() {
    const bool has_held_before = has_held_.exchange(true);
    if (has_held_before) return;
    arrived_.set_value();
    released_.get_future().wait();
  }

  // Runs `held` until it calls HoldHere(), then all of `meanwhile`, and then the rest of `held`. The test
  // fails if `meanwhile` has to wait for `held`.
  void Run(const std::function<void()>& held, const std::function<void()>& meanwhile) {
    // Only a failing test waits for this long.
    constexpr std::chrono::seconds kPatience(20);

    std::future<void> first = std::async(std::launch::async, held);
    EXPECT_EQ(arrived_.get_future().wait_for(kPatience), std::future_status::ready) << "it was never held up";
    std::future<void> second = std::async(std::launch::async, meanwhile);
    EXPECT_EQ(second.wait_for(kPatience), std::future_status::ready) << "it has held up the other thread";
    released_.set_value();
    first.get();
    second.get();
  }

 private:
  std::atomic<bool> has_held_ = false;
  std::promise<void> arrived_;
  std::promise<void> released_;
};

}  // namespace xprof
