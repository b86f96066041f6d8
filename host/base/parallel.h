// Spreads independent pieces of work over this machine's cores.
#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <vector>

namespace xprof {

// Those that the affinity mask allows, which a batch system may have narrowed.
inline size_t UsableCores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

// Calls work(0) to work(count - 1) on the cores that this process may use, the calling thread among
// them. Returns when all are done, and passes exceptions on.
template <typename Work>
void ParallelFor(size_t count, Work work) {
  std::atomic<size_t> next_index = 0;
  const auto work_until_done = [&] {
    while (true) {
      const size_t index = next_index.fetch_add(1);
      if (index >= count) return;
      work(index);
    }
  };

  const size_t thread_count = std::min(count, UsableCores());
  std::vector<std::future<void>> helpers;
  for (size_t thread = 1; thread < thread_count; ++thread) {
    // Where no thread can be had, a helper is deferred, and then finds the work done.
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, work_until_done));
  }
  work_until_done();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace xprof
