// Puts the records of several rings into one time order, without a clock or a fixed delay.
//
// The reader drains all rings in turn, which is one pass. Suppose that a pass has found a record of time T.
// Every older record was written before that pass ended, so the next full pass is sure to find it. After each
// pass it is therefore safe to release whatever is no newer than the newest record of the pass before.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace xprof {

// For one thread at a time.
template <typename Item>
class TimeSorter {
 public:
  void Add(uint64_t time_ns, Item item) {
    held_.push_back({time_ns, std::move(item)});
    newest_ns_ = std::max(newest_ns_, time_ns);
  }

  // Call it after each full pass. Items of equal time keep the order in which they were added.
  template <typename Release>
  void EndPass(Release release) {
    const auto is_earlier = [](const Held& a, const Held& b) { return a.time_ns < b.time_ns; };
    std::stable_sort(held_.begin(), held_.end(), is_earlier);

    auto next = held_.begin();
    while (next != held_.end() && next->time_ns <= safe_ns_) {
      release(next->item);
      ++next;
    }
    held_.erase(held_.begin(), next);
    safe_ns_ = newest_ns_;
  }

 private:
  struct Held {
    uint64_t time_ns;
    Item item;
  };

  std::vector<Held> held_;
  uint64_t newest_ns_ = 0;
  uint64_t safe_ns_ = 0;  // The newest time that was known when the last pass ended.
};

}  // namespace xprof
