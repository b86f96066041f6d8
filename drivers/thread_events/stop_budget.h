// Keeps the stops within what one tracer can serve. No system calls.
//
// A card's 244 threads overflow some 100,000 times a second, and would spend nearly all their time waiting
// for the tracer. So the periods are stretched while it is busy, but never beyond the point where all threads
// together stop as often as one does alone. An app with one thread therefore gets the periods that were asked
// for.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace xprof {

class StopBudget {
 public:
  uint64_t stretch() const { return stretch_; }
  uint64_t largest_stretch() const { return largest_stretch_; }

  void OnStop(uint64_t sampling_ns) { busy_ns_ += sampling_ns; }

  // `elapsed_ns` is the time since the last call. Returns whether the stretch has changed.
  bool Review(uint64_t elapsed_ns, size_t thread_count) {
    // Stopping and resuming a thread take about as long again as its sample does.
    constexpr uint64_t kBusyParts = 4;
    constexpr uint64_t kIdleParts = 32;
    // A tracer that is overrun cannot tell by how much.
    constexpr uint64_t kStepUp = 4;

    const uint64_t before = stretch_;
    if (busy_ns_ > elapsed_ns / kBusyParts) stretch_ *= kStepUp;
    if (busy_ns_ < elapsed_ns / kIdleParts) stretch_ /= 2;
    stretch_ = std::max<uint64_t>(std::min<uint64_t>(stretch_, thread_count), 1);

    // A change reopens all events, which is not worth it for the few threads that come and go.
    const bool is_small_change = stretch_ < 2 * before && 2 * stretch_ > before;
    if (is_small_change) stretch_ = before;
    largest_stretch_ = std::max(largest_stretch_, stretch_);
    busy_ns_ = 0;
    return stretch_ != before;
  }

 private:
  uint64_t stretch_ = 1;
  uint64_t largest_stretch_ = 1;
  uint64_t busy_ns_ = 0;
};

}  // namespace xprof
