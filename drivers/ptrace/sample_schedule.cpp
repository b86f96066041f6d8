#include "drivers/ptrace/sample_schedule.h"

#include <algorithm>

#include "drivers/source/driver.h"
#include "target/base/posix.h"

namespace xprof {
namespace {

constexpr uint64_t kFastIntervalNs = 100 * kMicrosecond;

// Watching slows a program that makes many system calls, so its fast phase lasts longer to see as much of it.
constexpr uint64_t kFastSamplesWanted = 30;
constexpr uint64_t kLongFastPhaseNs = 10 * kFastPhaseNs;

// On a slow target even that may pass with next to nothing seen.
constexpr uint64_t kFastSamplesNeeded = 5;
constexpr uint64_t kLongestFastPhaseNs = 40 * kFastPhaseNs;

// A crowded host runs the CPUs of a virtual machine by turns. At each stop the app's CPU is then held up for
// milliseconds, which count as the app's time. The driver never runs beside the app's own code, so its
// signals find nothing, and the kernel's ticks fall into the hold-ups. The timer does better if left alone.
constexpr uint64_t kShortestHoldUpNs = 2 * kMillisecond;
constexpr uint64_t kHoldUpsThatEndFastPhase = 3;

}  // namespace

bool SampleSchedule::IsHeldUp() const { return hold_ups_in_a_row_ >= kHoldUpsThatEndFastPhase; }

void SampleSchedule::Begin(uint64_t now_ns) {
  phase_ = Phase::kFast;
  begin_ns_ = now_ns;
  last_tick_ns_ = now_ns;
}

void SampleSchedule::Tick(uint64_t now_ns) {
  if (now_ns - begin_ns_ >= FastPhaseLengthNs(now_ns)) phase_ = Phase::kSteady;
  last_tick_ns_ = now_ns;
  next_tick_ns_ = now_ns + (is_fast() ? kFastIntervalNs : interval_ns_);
}

void SampleSchedule::OnDirectSample(uint64_t end_ns) {
  ++sample_count_;
  hold_ups_in_a_row_ = 0;
  // On a slow machine a sample outlasts the fast interval, and the thread would otherwise never get to run.
  if (is_fast()) next_tick_ns_ = std::max(next_tick_ns_, end_ns + kFastIntervalNs);
}

void SampleSchedule::OnEmptySystemCall(uint64_t cpu_ns) {
  const bool was_held_up = cpu_ns >= kShortestHoldUpNs;
  hold_ups_in_a_row_ = was_held_up ? hold_ups_in_a_row_ + 1 : 0;
}

uint64_t SampleSchedule::FastPhaseLengthNs(uint64_t now_ns) const {
  if (IsHeldUp()) return 0;
  if (sample_count_ >= kFastSamplesWanted) return kFastPhaseNs;

  // An app that sleeps has few samples too, but more time would not bring more.
  const bool is_busy = now_ns < last_system_call_ns_ + kLongFastPhaseNs;
  return sample_count_ < kFastSamplesNeeded && is_busy ? kLongestFastPhaseNs : kLongFastPhaseNs;
}

}  // namespace xprof
