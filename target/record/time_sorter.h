// Puts the records of several rings into one time order, without a clock or a fixed delay.
//
// A record that precedes one seen in some pass over the rings was written before that pass ended, so the next
// full pass has found it. Whatever is no newer than the newest record of the pass before is safe to release.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace xprof {

template <typename Item>
class TimeSorter {
 public:
  void Add(uint64_t time, Item item) {
    held_.emplace_back(time, std::move(item));
    newest_ = std::max(newest_, time);
  }

  // Call after each full pass. Items of equal time keep the order in which they were added.
  template <typename Release>
  void EndPass(Release release) {
    std::stable_sort(held_.begin(), held_.end(),
                     [](const Held& a, const Held& b) { return a.first < b.first; });
    auto next = held_.begin();
    for (; next != held_.end() && next->first <= safe_; ++next) release(next->second);
    held_.erase(held_.begin(), next);
    safe_ = newest_;
  }

 private:
  using Held = std::pair<uint64_t, Item>;

  std::vector<Held> held_;
  uint64_t newest_ = 0;
  uint64_t safe_ = 0;
};

}  // namespace xprof
