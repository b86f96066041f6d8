// All that a driver tells the recorder.
#pragma once

#include <cstdint>

#include "target/format/records.h"
#include "target/record/note_sink.h"
#include "target/record/stack_sample.h"
#include "target/record/task_sink.h"

namespace xprof {

// Samples and waits may come from any number of threads at once, and each is unwound on its caller's thread.
//
// They need not be in time order, and the stream keeps the order in which they were finished. But a stack is
// read against the tasks and mappings that the TaskSink knows at the time of the call. So a driver must first
// report those that preceded the sample, and should not yet have reported later ones. A wait comes at its
// end.
class SampleSink : public TaskSink, public NoteSink {
 public:
  virtual SampleOutcome OnStackSample(const StackSample& sample) = 0;
  virtual void OnWait(const Wait& wait) = 0;

  // `count` is what has been lost since the last such call.
  virtual void OnLoss(LossKind kind, uint64_t count) = 0;
  virtual void OnGap(const GapRecord& gap) = 0;

  // For a metric that the driver adds to those of the request. The driver's description declares it.
  virtual uint32_t NewMetricId() = 0;
};

}  // namespace xprof
