// The sources of data that one run has. This is the only place that knows their kinds: to add one, make it in
// SetUp() and give it a place in the list in Probe().
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "drivers/source/data_source.h"
#include "drivers/source/driver.h"
#include "target/agent/app_command.h"
#include "target/agent/pause_switch.h"
#include "target/link/messages.h"
#include "target/record/recorder.h"

namespace xprof {

// Takes all of them through the life cycle of data_source.h, on the agent's main thread.
class RunSources {
 public:
  RunSources(const StartRequest& request, Recorder& recorder);

  // Before the app is forked. Makes the sources other than the driver, and adds what they need to the app's
  // environment.
  Problem SetUp(AppCommand& command);
  // Where the driver must report. Another source may stand between it and the recorder.
  SampleSink& sink_for_driver() const { return *sink_for_driver_; }
  // Takes the driver, which has passed its own probe, and probes the others.
  Problem Probe(std::unique_ptr<Driver> driver, pid_t pid);

  // The rest is for after Probe().
  Driver& driver() const { return *driver_; }
  PauseSwitch& pause_switch() const { return *pause_switch_; }

  Problem Start();
  uint64_t Tick(uint64_t now_ns);
  // Without what fell into pauses, and without the cost of measuring.
  std::vector<TotalRecord> Totals();
  void Finish();
  void AddToOutcome(Outcome& outcome);

 private:
  Problem SetUpTracers(AppCommand& command);
  void SetUpCallCounter();

  const StartRequest& request_;
  Recorder& recorder_;
  SampleSink* sink_for_driver_;

  // They are destroyed from the last to the first, and each may use those above it until then. Those that the
  // run has not asked for are null.
  std::unique_ptr<DataSource> jit_files_;
  std::unique_ptr<DataSource> stolen_time_;
  std::unique_ptr<DataSource> call_counter_;
  std::unique_ptr<Driver> driver_;
  std::unique_ptr<PauseSwitch> pause_switch_;
  std::unique_ptr<DataSource> trace_server_;

  // They tick and finish in this order, and start in the opposite one.
  std::vector<DataSource*> sources_;
};

}  // namespace xprof
