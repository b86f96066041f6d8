#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace xprof {

inline size_t UsableCores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

// Calls work(0) to work(count - 1) on the cores that this process may use, and passes exceptions on.
template <typename Work>
void ParallelFor(size_t count, Work work) {
  std::atomic<size_t> next = 0;
  const auto run = [&] {
    for (size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::future<void>> helpers;
  // Where no thread can be had, a helper is deferred, and then finds the work done.
  while (helpers.size() + 1 < std::min(count, UsableCores()))
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, run));
  run();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace xprof
