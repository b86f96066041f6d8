#include "drivers/deep_stacks/stop_pacer.h"

#include <algorithm>

#include "target/base/posix.h"

namespace xprof {
namespace {

// Not a whole number, or the rings' samples could keep step with the stops and always fall into them.
constexpr double kRingSamplesPerStop = 4.137;
// A stop is costly if it holds the thread for more than one part in so many of the time since the last.
constexpr uint64_t kMostHeldShare = 25;
// Stops this far apart are rare enough, whatever they cost.
constexpr uint64_t kLongestCostlyGapNs = 50 * kMillisecond;
// This limit only keeps the period from overflowing; the gap above is normally reached first.
constexpr unsigned kMostCostlyDoublings = 10;
// A thread that is seldom deep must still be stopped often enough to notice when that changes.
constexpr unsigned kMostIdleDoublings = 3;
constexpr int kUselessWindowsToRetire = 2;

// These count the attempts of one window.
constexpr int kMostPromptMisses = StopPacer::kWindow / 8;
constexpr int kMostPatientMisses = StopPacer::kWindow / 2;
constexpr int kFewestUseful = StopPacer::kWindow / 8;

}  // namespace

void StopPacer::OnStop(uint64_t held_ns, uint64_t since_last_ns, bool was_of_use) {
  const bool is_costly = since_last_ns < kLongestCostlyGapNs && held_ns * kMostHeldShare > since_last_ns;
  if (is_costly) ++window_.costly;
  if (was_of_use) ++window_.useful;
  CountAttempt();
}

void StopPacer::OnMiss() {
  ++window_.misses;
  CountAttempt();
}

uint64_t StopPacer::PeriodFor(uint64_t ring_period) const {
  const unsigned doublings = std::max(costly_doublings_, idle_doublings_);
  return static_cast<uint64_t>(kRingSamplesPerStop * static_cast<double>(ring_period << doublings));
}

void StopPacer::CountAttempt() {
  ++window_.attempts;

  // Too many misses are acted on at once, since every further stop would add to the skew.
  if (manner_ == StopManner::kPrompt && window_.misses > kMostPromptMisses) {
    manner_ = StopManner::kPatient;
  } else if (manner_ == StopManner::kPatient && window_.misses > kMostPatientMisses) {
    manner_ = StopManner::kResting;
  } else if (window_.attempts >= kWindow) {
    ChooseRate();
    ChooseManner();
  } else {
    return;
  }
  window_ = {};
}

void StopPacer::ChooseManner() {
  if (manner_ == StopManner::kResting) {
    manner_ = StopManner::kPrompt;  // The thread may have calmed down.
    return;
  }
  useless_windows_ = window_.useful == 0 ? useless_windows_ + 1 : 0;
  if (useless_windows_ >= kUselessWindowsToRetire) manner_ = StopManner::kRetired;
}

void StopPacer::ChooseRate() {
  const int stops = window_.attempts - window_.misses;
  if (stops == 0) return;

  const bool most_are_costly = 2 * window_.costly > stops;
  if (most_are_costly) {
    const unsigned doublings = std::max(costly_doublings_, idle_doublings_);
    costly_doublings_ = std::min(doublings + 1, kMostCostlyDoublings);
  }

  const bool most_are_useful = 2 * window_.useful > stops;
  if (window_.useful < kFewestUseful) {
    idle_doublings_ = std::min(idle_doublings_ + 1, kMostIdleDoublings);
  } else if (most_are_useful) {
    idle_doublings_ = 0;
  }
}

}  // namespace xprof
