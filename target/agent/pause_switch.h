// Pauses and resumes a run, and keeps what happens meanwhile out of its totals. Usable from any thread.
#pragma once

#include <mutex>
#include <vector>

#include "drivers/source/driver.h"
#include "target/record/recorder.h"

namespace xprof {

class PauseSwitch {
 public:
  PauseSwitch(Driver& driver, Recorder& recorder) : driver_(driver), recorder_(recorder) {}

  // For a run that starts paused, whose pause is as old as its stream.
  void PauseSince(uint64_t time_ns);
  void Set(bool is_paused);
  void PauseForGood();
  std::vector<TotalRecord> Totals();

 private:
  Driver& driver_;
  Recorder& recorder_;
  std::recursive_mutex mutex_;
  bool is_paused_ = false;
  bool is_final_ = false;
  std::vector<TotalRecord> at_pause_;  // Both in the driver's order.
  std::vector<TotalRecord> skipped_;
};

}  // namespace xprof
