// Pauses and resumes a run, and keeps what happens during pauses out of its totals.
#pragma once

#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "drivers/source/data_source.h"
#include "drivers/source/driver.h"
#include "target/record/pause_sink.h"

namespace xprof {

// The main thread uses it for the host's commands, and the tracer server's thread for the app's own. It calls
// the sources and the recorder with its lock held.
class PauseSwitch {
 public:
  // `sources` includes the driver.
  PauseSwitch(Driver& driver, std::vector<DataSource*> sources, PauseSink& recorder)
      : driver_(driver), sources_(std::move(sources)), recorder_(recorder) {}

  // For a run that starts paused, whose pause is as old as its stream.
  void PauseSince(uint64_t time_ns);
  void Set(bool is_paused);
  void PauseForGood();
  std::vector<TotalRecord> Totals();

 private:
  enum class State : uint8_t {
    kCollecting,     // Samples are recorded.
    kPaused,         // They are dropped until the run is resumed.
    kPausedForGood,  // The collection is over, though the app may still run.
  };

  // These two need the lock.
  void Pause(uint64_t time_ns);
  void Resume();

  Driver& driver_;
  const std::vector<DataSource*> sources_;
  PauseSink& recorder_;

  std::mutex mutex_;
  State state_ = State::kCollecting;
  // Both are in the order of the driver's totals.
  std::vector<TotalRecord> at_pause_;   // The totals when the latest pause began.
  std::vector<TotalRecord> in_pauses_;  // What the totals grew by in the pauses that are over.
};

}  // namespace xprof
