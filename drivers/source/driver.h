// The source of a run's samples. A run has exactly one driver: the first that passes its probe.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "drivers/source/data_source.h"
#include "target/base/posix.h"
#include "target/link/messages.h"
#include "target/record/sample_sink.h"

namespace xprof {

class ProcessOffers;

// Every driver samples this much of the start of a run at a higher rate. That is most of a short program.
constexpr uint64_t kFastPhaseNs = 50 * kMillisecond;

struct SamplingRequest {
  enum class Reach : uint8_t {
    kNewProcess,      // The app that the agent starts, and its descendants.
    kRunningProcess,  // A process that was running already, and the descendants that it gets from now on.
    kSystem,          // Everything on the target.
  };

  uint64_t interval_ns = 0;  // Zero lets the driver choose.
  bool stacks = true;
  bool samples_clock = true;  // Whether CPU time is sampled, beside the events of `groups`.
  std::vector<EventGroup> groups;
  uint64_t stack_bytes = 0;  // The most of a stack that is read; zero for no limit.
  Reach reach = Reach::kNewProcess;
  bool starts_paused = false;
  bool measures_waits = false;
  bool may_stop_attached = false;  // See StartRequest.
  // With kRunningProcess: further processes to sample, which turn up during the run. Null for none.
  ProcessOffers* offers = nullptr;
};

struct DriverDescription {
  std::string name;
  bool samples_kernel = false;
  std::vector<MetricRecord> metrics;
  bool stops_at_overflows = false;  // See StreamRecord.
};

// A driver's Probe arranges to sample a new process from its next exec on.
class Driver : public DataSource {
 public:
  // Runs in the app's process between fork and exec, so it may make only async-signal-safe calls.
  virtual void PrepareChild() const {}
  // After a probe that has passed.
  virtual DriverDescription Describe() const = 0;
  // Only the main thread waits for children. It passes on every status that waitpid gives it.
  virtual void OnChildStatus(pid_t /*tid*/, int /*status*/) {}
  // The exact counts so far, sampled or not, always in the same order. It may be called from any thread.
  virtual std::vector<TotalRecord> Totals() = 0;
};

}  // namespace xprof
