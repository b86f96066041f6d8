// Decides how often, and how, one thread is stopped for its deep stacks. No system calls.
//
// It decides from a window of attempts and never from the last one, which would skew the weights.
#pragma once

#include <cstdint>

namespace xprof {

enum class StopManner : uint8_t {
  // The stop comes as soon as it can, so the thread is traced for the shortest time. It never finds the
  // code that runs right after a wait, which matters once the thread waits often.
  kPrompt,
  // The stop comes a good while later, and waits that tracing cannot disturb are sat out.
  kPatient,
  // Most stops fail even so. Those that succeed would show only a part of the code, so none is tried.
  kResting,
  // The thread is no longer deep.
  kRetired,
};

// Only the thread's tracer uses it.
class StopPacer {
 public:
  // The attempts in a window. At the default rate that is a tenth of a second, and an eighth is still a
  // count.
  static constexpr int kWindow = 24;

  // `since_last_ns` is the time from the end of the stop before. A stop was of use if it gave a stack that
  // the rings could not.
  void OnStop(uint64_t held_ns, uint64_t since_last_ns, bool was_of_use);
  // No stop came, or while resting none was tried.
  void OnMiss();

  StopManner manner() const { return manner_; }
  // How many events lie between two stops, for an event that the rings sample with `ring_period`.
  uint64_t PeriodFor(uint64_t ring_period) const;

 private:
  struct Window {
    int attempts = 0;
    int misses = 0;
    int costly = 0;
    int useful = 0;
  };

  void CountAttempt();
  void ChooseManner();
  void ChooseRate();

  StopManner manner_ = StopManner::kPrompt;
  Window window_;
  // The period is doubled as often as the greater of these two says.
  unsigned costly_doublings_ = 0;  // Because stops cost the app too much. It never falls again.
  unsigned idle_doublings_ = 0;    // Because few stops are of use.
  int useless_windows_ = 0;        // In a row.
};

}  // namespace xprof
