// Counts the calls of the hottest functions, with hardware breakpoints on their first instructions.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "drivers/call_counts/breakpoints.h"
#include "drivers/call_counts/counted_function.h"
#include "drivers/call_counts/forwarding_sink.h"
#include "drivers/source/data_source.h"
#include "target/record/code_lookup.h"
#include "target/record/trace_sink.h"

namespace xprof {

// It stands between the driver and the recorder. There it learns which functions are hot, and drops the
// samples that the breakpoints themselves cause. What else it does depends on the request's CallCounting:
//
//   kEstimate      It moves the breakpoints among the hot functions, and scales each count (see CallTally).
//   kFindHottest   It only names the hot functions in the outcome.
//   kExact         It watches the request's functions from the app's start to its end.
//
// The last two turn address randomisation off for the app, so that a function has one address in all runs.
//
// The main thread calls it as a DataSource, and the driver's threads as a sink.
class CallCounter final : public DataSource, public ForwardingSink {
 public:
  CallCounter(const StartRequest& request, SampleSink& samples, CodeLookup& code, TraceSink& traces);

  Problem Probe(pid_t pid) override;
  void Start() override;
  uint64_t Tick(uint64_t now_ns) override;
  void AdjustTotals(std::vector<TotalRecord>& totals) override;
  void Finish() override;
  void AddToOutcome(Outcome& outcome) override;

  SampleOutcome OnStackSample(const StackSample& sample) override;
  void OnMapping(uint64_t time_ns, TaskId task, const Mapping& mapping) override;

 private:
  // False if the sample shows the cost of a breakpoint, and not the app's own work.
  bool TallySample(const StackSample& sample);
  // Null if the calls of the code there cannot be counted. It lets go of `lock` while it reads a binary.
  CountedFunction* FunctionAt(uint64_t address, const StackSample& sample,
                              std::unique_lock<std::mutex>& lock);
  void MatchMapping(TaskId task, const Mapping& mapping, CountedFunction& function);

  void Watch(CountedFunction& function, const std::vector<pid_t>& tids, BreakpointStart start);
  void StopWatching(CountedFunction& function);

  // False if the function has no count that can be trusted.
  bool RecordCount(const CountedFunction& function, uint32_t metric);
  void NoteHowCallsWereCounted(size_t counted_count);
  void WarnUncounted(const std::string& why);

  const CallCounting mode_;
  CodeLookup& code_;
  TraceSink& traces_;
  BreakpointCost cost_;             // Measured only for estimates.
  bool can_find_functions_ = true;  // False if their addresses must be the same in all runs, and are not.

  // Only the main thread uses these.
  pid_t pid_ = 0;
  uint64_t next_move_ns_ = 0;  // Of the breakpoints.

  std::mutex mutex_;  // For all the rest.
  CountedFunctions functions_;
  // Caches FunctionAt, by pid and run-time address, until the next mapping.
  std::map<std::pair<uint32_t, uint64_t>, CountedFunction*> functions_by_address_;
  uint64_t mapping_count_ = 0;
  // Of several sampled metrics, the first tells what is hot. That is CPU time, if it is sampled.
  uint32_t leading_metric_ = UINT32_MAX;
  uint64_t total_weight_ = 0;                     // Of that metric.
  std::map<uint32_t, uint64_t> dropped_weights_;  // By metric.
};

}  // namespace xprof
