// A source of samples. The agent's main thread makes every call, and is the only one that waits for children.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "target/link/messages.h"
#include "target/record/sample_sink.h"

namespace xprof {

struct SamplingRequest {
  uint64_t interval_ns = 0;  // Zero lets the driver choose.
  bool stacks = true;
  bool samples_clock = true;
  std::vector<EventGroup> groups;
  uint64_t stack_bytes = 0;
  enum class Reach : uint8_t { kNewProcess, kRunningProcess, kSystem };
  Reach reach = Reach::kNewProcess;
  bool starts_paused = false;
  bool measures_waits = false;
};

struct DriverDescription {
  std::string name;
  bool samples_kernel = false;
  std::vector<MetricRecord> metrics;
};

class Driver {
 public:
  virtual ~Driver() = default;

  // Runs in the app's process between fork and exec, so it may make only async-signal-safe calls.
  virtual void PrepareChild() const {}
  // Arranges to sample `pid` and its descendants from their next exec on, unless it is running already.
  // Reports nothing to the sink yet.
  virtual Problem Open(pid_t pid) = 0;
  virtual DriverDescription Describe() const = 0;
  // Called just before the app is let go.
  virtual void Start() = 0;

  // Every status that waitpid gives.
  virtual void OnChildStatus(pid_t /*tid*/, int /*status*/) {}
  // Does timed work, and returns when it is next due.
  virtual uint64_t OnTime(uint64_t /*now_ns*/) { return ~uint64_t{0}; }

  // Spares the app the cost of samples that would be dropped anyway. Like Totals, it may come from any
  // thread.
  virtual void SetPaused(bool /*is_paused*/) {}
  // Delivers all that is left.
  virtual void Finish() = 0;
  // Exact counts so far, whether sampled or not.
  virtual std::vector<TotalRecord> Totals() = 0;
};

// Most of a short program's life is sampled at a higher rate.
constexpr uint64_t kFastPhaseNs = 50000000;

}  // namespace xprof
