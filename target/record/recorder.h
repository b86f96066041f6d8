// Turns what the sources of data report into a stream.
//
//   drivers -> process model -> snapshot -> stack sources -> encoder -> chunks
//   tracers ---------------------------------------------------^
//
// The process model follows tasks, mappings and images (process_model.h). A sample takes a snapshot of its
// process, a chain of sources makes its frames (stack_source.h), and the encoder interns and writes them
// (stream_encoder.h). recorder_context.h tells what the lock covers.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "target/format/records.h"
#include "target/link/messages.h"
#include "target/link/unwind_table.h"
#include "target/record/code_lookup.h"
#include "target/record/image_files.h"
#include "target/record/image_pulls.h"
#include "target/record/jit_sink.h"
#include "target/record/pause_sink.h"
#include "target/record/recorder_limits.h"
#include "target/record/sample_sink.h"
#include "target/record/stack_source.h"
#include "target/record/stream_writer.h"
#include "target/record/trace_sink.h"
#include "target/unwind/unwinder.h"

namespace xprof {

// Only the owner of a run sees this class. It begins and ends the stream, and hands each client the one
// interface that the client needs. The recorder has no thread of its own, and any thread may call it.
class Recorder final {
 public:
  // `files` and `output` must outlive it.
  Recorder(const UnwindTarget& target, ImageFiles& files, ChunkOutput& output,
           const RecorderLimits& limits = {});
  ~Recorder();

  SampleSink& samples();
  TraceSink& traces();
  JitSink& jit();
  CodeLookup& code();
  ImagePulls& image_pulls();
  PauseSink& pauses();
  // Let it skip the ids of the request before any source asks for one.
  MetricIds& metric_ids();

  // These two must come before the first sample. A source runs after those that were added before it, and
  // must outlive the recorder.
  void AddUnwindTables(const std::vector<UnwindTable>& tables);
  void AddStackSource(const StackSource& source);

  // It must come before a driver tells of the first task.
  void Exclude(const Exclusions& exclusions);

  // `preamble` holds encoded records from the host.
  void Begin(const StreamRecord& stream, const std::vector<MetricRecord>& metrics, const ClockRecord& start,
             const std::string& preamble = {});
  // For an importer, which learns the start of the run and the mean periods only at the end.
  void CorrectStart(const ClockRecord& start);
  void CorrectMetric(const MetricRecord& metric);

  // Makes the stream so far a usable result, and sends it.
  void Checkpoint(const ClockRecord& now, const std::vector<TotalRecord>& totals);
  void AddExit(const ExitRecord& exit);
  // After all sources have finished.
  void End();

 private:
  struct Parts;
  const std::unique_ptr<Parts> parts_;
};

}  // namespace xprof
