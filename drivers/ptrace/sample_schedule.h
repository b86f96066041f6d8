// When the ptrace driver ticks, which is when it signals the threads that it watches. No system calls.
//
// The first moments of a run are sampled much faster than a timer can, so that a short program gets a
// profile.
#pragma once

#include <cstdint>

namespace xprof {

class SampleSchedule {
 public:
  explicit SampleSchedule(uint64_t interval_ns) : interval_ns_(interval_ns) {}

  bool has_begun() const { return phase_ != Phase::kBeforeApp; }
  bool is_fast() const { return phase_ != Phase::kSteady; }
  // Whether the target's CPUs are held up at every stop, which ends the fast phase.
  bool IsHeldUp() const;
  uint64_t last_tick_ns() const { return last_tick_ns_; }
  uint64_t next_tick_ns() const { return next_tick_ns_; }

  // At the app's first exec.
  void Begin(uint64_t now_ns);
  // When next_tick_ns() has come. Ends the fast phase if that is due, and plans the next tick.
  void Tick(uint64_t now_ns);

  void OnSystemCallStop(uint64_t now_ns) { last_system_call_ns_ = now_ns; }
  void OnTimerSample() { ++sample_count_; }
  // `end_ns` is when the driver was done with the sample.
  void OnDirectSample(uint64_t end_ns);
  // The CPU time that a thread was charged for a traced system call that does nothing.
  void OnEmptySystemCall(uint64_t cpu_ns);

 private:
  enum class Phase : uint8_t {
    kBeforeApp,  // The agent's child has not called exec yet, so there are no ticks.
    kFast,       // Every thread is watched, and ticks are frequent.
    kSteady,     // Only threads without a timer are watched, and ticks come at the interval.
  };

  uint64_t FastPhaseLengthNs(uint64_t now_ns) const;

  const uint64_t interval_ns_;
  Phase phase_ = Phase::kBeforeApp;
  uint64_t begin_ns_ = 0;
  uint64_t sample_count_ = 0;
  uint64_t hold_ups_in_a_row_ = 0;
  uint64_t last_system_call_ns_ = 0;
  uint64_t last_tick_ns_ = 0;
  uint64_t next_tick_ns_ = 0;
};

}  // namespace xprof
