// The ITT tasks that one thread has begun and not yet ended.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "target/inject/abi/requests.h"

namespace xprof {
namespace tracer {

struct OpenIttTask {
  uint32_t site;
  uint32_t fork_generation;  // Of the process that began it.
  uint64_t start_ns;
};

// Only its own thread uses it, but a signal handler may interrupt that thread anywhere. The handler's tasks
// then go on top of those that it has interrupted.
class IttTaskStack {
 public:
  // Opens a task, and returns the place for the caller to fill in. Returns null for a task that is nested too
  // deep. That one must be ended all the same.
  OpenIttTask* Push() {
    const size_t level = depth_.fetch_add(1);
    return level < kMaxIttNesting ? &tasks_[level] : nullptr;
  }

  // Ends the innermost task. Returns false if there is none to record: no task is open, it was nested too
  // deep, or it was open at a fork, so that the parent process records it.
  bool Pop(uint32_t fork_generation, OpenIttTask& task) {
    if (empty()) return false;

    const size_t level = depth_ - 1;
    const bool was_stored = level < kMaxIttNesting;
    if (was_stored) task = tasks_[level];
    --depth_;  // Only now, since a signal handler may use the place from here on.
    return was_stored && task.fork_generation == fork_generation;
  }

  bool empty() const { return depth_ == 0; }

 private:
  std::atomic<size_t> depth_{0};
  OpenIttTask tasks_[kMaxIttNesting];
};

}  // namespace tracer
}  // namespace xprof
