#include "drivers/waits/stack_copies.h"

#include <utility>

namespace xprof {

void StackCopies::Add(uint32_t tid, StackCopy copy) {
  // A thread gets about one in a millisecond, so this lets the records lag by a third of a second or more.
  constexpr size_t kMostCopiesOfThread = 512;

  const std::lock_guard<std::mutex> lock(mutex_);
  std::deque<StackCopy>& copies = copies_[tid];
  if (copies.size() < kMostCopiesOfThread) copies.push_back(std::move(copy));
}

bool StackCopies::Take(uint32_t tid, uint64_t wait_start_ns, uint64_t wait_end_ns, StackCopy& copy) {
  const std::lock_guard<std::mutex> lock(mutex_);
  const auto entry = copies_.find(tid);
  if (entry == copies_.end()) return false;

  std::deque<StackCopy>& copies = entry->second;
  bool is_found = false;
  while (!copies.empty() && copies.front().until_ns <= wait_end_ns) {
    if (copies.front().from_ns >= wait_start_ns) {
      copy = std::move(copies.front());
      is_found = true;
    }
    copies.pop_front();
  }
  if (copies.empty()) copies_.erase(entry);
  return is_found;
}

void StackCopies::Forget(uint32_t tid, uint64_t until_ns) {
  StackCopy unused;
  Take(tid, /*wait_start_ns=*/until_ns, /*wait_end_ns=*/until_ns, unused);
}

}  // namespace xprof
